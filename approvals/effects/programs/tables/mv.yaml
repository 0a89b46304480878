does: edit
flags: -f -i -n -u -v --force --no-clobber --verbose
options:
  -t= --target-directory=: {value: into, operands: move...}
operands: move... into
examples:
  edit: ["mv a.txt docs/b.txt"]
  change: ["mv a.txt /tmp/", "mv /etc/hosts .", "mv .git old", "mv settings .claude"]
  destroy: ["mv a.txt /dev/null"]
