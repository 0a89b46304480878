does: read
flags: -c -E -F -h -H -i -l -n -o -v -w -A= -B= -C= -m=
operands: pattern read...
examples:
  read: ["zgrep -i error /var/log/syslog.2.gz"]
