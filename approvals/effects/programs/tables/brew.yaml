local_flags: true
options:
  --prefix: {instead: read}
commands:
  list ls info search deps uses leaves config:
    does: read
    flags: --versions --formula --cask --installed --tree --json=? -1
    operands: name...
    words:
      "*/* *.rb *.json": {does: unknown} # a formula is a program
  services:
    does: read
    commands:
      list: {does: read}
      start stop restart: {does: change, operands: name...}
  update tap link unlink: {does: change, operands: name...}
  install reinstall upgrade: {does: change, action: install, flags: --cask --formula, operands: name...}
  uninstall remove rm cleanup autoremove: {does: destroy, action: uninstall, flags: --cask --force, operands: name...}
examples:
  read: [brew list --versions, brew services list]
  change: [brew install jq]
  destroy: [brew uninstall jq]
  destroy unknown: ["brew uninstall jq --prefix"]
