commands:
  list info find services changes connections version: {does: read, flags: --all, operands: name...}
  logs: {does: read, flags: -n= -f, operands: name...}
  get: {does: secret, action: reveal, flags: -d, operands: name...}
  install refresh revert: {does: change, action: install, flags: --classic --channel=, operands: name...}
  start stop restart: {does: change, action: restart, operands: name...}
  remove: {does: destroy, action: uninstall, flags: --purge, operands: name...}
examples:
  read: [snap list]
  change: [snap install jq]
  destroy: [snap remove jq]
