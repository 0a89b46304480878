does: read
flags: -a --all -n --values -N --names -e
options:
  -w --write -p --system: {does: change, action: update}
operands: name...
words:
  "*=*": {instead: change, action: update}
examples:
  read: [sysctl net.core.somaxconn]
  change: [sysctl vm.swappiness=1]
