also: chroot taskset gosu su-exec
shape: never
options:
  -n -x -w= -c: {}
operands: text command
examples:
  destroy unknown: [flock /tmp/lock rm a]
