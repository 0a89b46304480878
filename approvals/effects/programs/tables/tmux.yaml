help: false
version: -V
shape: never
commands:
  ls list-sessions list-windows list-panes: {does: read, flags: -a}
  show-environment showenv: {does: secret, flags: -g, operands: name}
  kill-*: {does: destroy, flags: -t=}
examples:
  read: [tmux ls]
  read unknown: ['tmux ls \; kill-server']
