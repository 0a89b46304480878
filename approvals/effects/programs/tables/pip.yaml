also: pip3
flags: -q -v --disable-pip-version-check --no-color --quiet --verbose
commands:
  list freeze check: {does: read, flags: -e -l -o --all --editable --exclude-editable --format= --local --not-required --outdated --user}
  show: {does: read, flags: -f --files, operands: text...}
  install:
    does: change unknown
    action: install
    project: true
    shape: operands
    flags: --no-cache-dir --no-deps
    options:
      -e -U -r= --editable --requirement= --upgrade --user: {}
    operands: name...
  uninstall: {does: destroy, action: uninstall, flags: -y --yes, operands: name...}
  cache: {commands: {dir info list: {does: read}}}
  index: {commands: {versions: {does: read, operands: host}}}
  config: {does: secret unknown, operands: text...}
version: -V
examples:
  read: ["pip list --outdated", "pip3 show -f requests"]
  change unknown: ["pip install -e ."]
  read unknown: ["pip list --log /etc/x", "pip list --python ./run"]
