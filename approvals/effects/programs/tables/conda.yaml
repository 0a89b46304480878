also: mamba micromamba
commands:
  list: {does: read, flags: -n= --name=, operands: text}
  env: {commands: {list: {does: read}}}
  run: {project: true, options: {-n= --name=: {}}, operands: command}
  install create update: {does: change unknown, flags: -y --yes, options: {-n= --name=: {}}, operands: name...}
  config: {shape: never, operands: text...}
examples:
  read: [conda env list]
  destroy unknown: [conda env remove -n app]
