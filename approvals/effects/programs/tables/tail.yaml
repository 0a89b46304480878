does: read
inert: true
flags: -NUM -n= -c= -f -F -q -r -v -z -s= --lines= --bytes= --follow=? --pid= --retry --quiet --verbose
operands: read...
examples:
  read: ["tail -n +2 data.csv", "tail -f /var/log/syslog"]
