flags: -q --quiet -v --verbose
commands:
  info list search policy version stats: {does: read, flags: -a -e -L -I --installed -u --upgradable -W --who-owns, operands: name...}
  add update upgrade: {does: change, action: install, flags: --no-cache -U, operands: name...}
  del: {does: destroy, action: uninstall, operands: name...}
examples:
  read: [apk list -I]
  change: [apk add --no-cache jq]
  destroy: [apk del jq]
