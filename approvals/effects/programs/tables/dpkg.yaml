also: dpkg-query
options:
  -l --list -L --listfiles -s --status -S --search -W --show --get-selections --print-architecture --audit: {instead: read}
  -i --install --configure: {instead: change, does: change, action: install}
  -r --remove -P --purge: {instead: destroy, does: destroy, action: uninstall}
flags: -f= --showformat=
operands: name...
examples:
  read: [dpkg -l, dpkg -S /usr/bin/ls]
  change: [dpkg -i app.deb]
  destroy: [dpkg -P nginx]
