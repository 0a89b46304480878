also: yum microdnf
flags: -q --quiet -y --assumeyes -C --cacheonly
commands:
  list info search provides repolist check-update:
    {does: read, flags: --installed --available --updates --showduplicates --all, operands: name..., words: {"*://*": {does: unknown}}}
  history:
    does: read
    commands:
      list info: {does: read, operands: name...}
  install reinstall update upgrade downgrade: {does: change, action: install, operands: name...}
  remove erase autoremove clean: {does: destroy, action: uninstall, operands: name...}
examples:
  read: [dnf list installed, yum history info 3]
  change: [dnf install -y jq]
  destroy: [yum remove nginx]
  read unknown: [dnf history undo 3]
