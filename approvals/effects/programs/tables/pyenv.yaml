also: rbenv nodenv
commands:
  version versions root: {does: read}
  exec: {project: true, operands: command}
examples:
  read: [pyenv versions]
