# -i means "info" only after -q, so flags are listed in their groups.
whole_flags: true
flags: --last --changelog
options:
  -q -qa -qi -ql -qf -qc -qd -qR --query: {instead: read}
  -i -ivh -U -Uvh: {instead: change, does: change, action: install}
  -e --erase: {instead: destroy, does: destroy, action: uninstall}
operands: name...
words:
  "*%* *://*": {does: unknown} # a macro can run a command
examples:
  read: [rpm -qa, rpm -qf /usr/bin/ls]
  destroy: [rpm -e nginx]
  unknown: ["rpm --eval '%(id)'"]
