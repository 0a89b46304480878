# -o and -c are left out: a setting can name a program to run.
also: apt-get apt-cache
flags: -q --quiet -y --yes
commands:
  list search show showpkg policy madison depends rdepends pkgnames:
    {does: read, flags: --installed --upgradable --upgradeable -a --all-versions --names-only, operands: name...}
  update: {does: change, action: update}
  install reinstall upgrade:
    does: change
    action: install
    flags: --no-install-recommends --only-upgrade -f --fix-broken
    operands: name...
    words:
      "*-": {does: destroy} # removes the package
  remove purge autoremove clean autoclean dist-upgrade full-upgrade: {does: destroy, action: uninstall, flags: --purge, operands: name...}
examples:
  read: [apt list --installed, apt-cache policy nginx]
  change: [apt-get install -y jq, apt update]
  destroy: [apt purge nginx]
  read unknown: ["apt list -o APT::Update::Pre-Invoke::=id"]
