also: umask jobs
help: false
bare: read
shape: never
flags: -a -c -H -l -n -s -S -u -v
operands: text...
examples:
  read: [ulimit -n, umask]
  unknown: [umask 000]
