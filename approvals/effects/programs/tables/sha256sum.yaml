also: md5sum sha1sum sha224sum sha384sum sha512sum b2sum cksum shasum md5
does: read
inert: true
flags: -a= -b -c -q -t --check --quiet --status --tag
operands: read...
examples:
  read: ["sha256sum dist/*.tgz"]
