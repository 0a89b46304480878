# It logs in to another machine, so even a read asks.
does: unknown
flags: -4 -6 -n -q -t -T -p= -l=
options:
  -A -i= -o= -F= -J=: {}
version: -V
operands: host remote-shell
stdin: remote-shell
examples:
  read unknown: [ssh web uptime]
  destroy unknown: ["ssh web 'docker rm db'"]
