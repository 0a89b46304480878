also: mariadb-admin
flags: -u= --user= -p=? --password=? -P= --port= -s --silent
options:
  -h= --host= -S= --socket=: {value: server}
commands:
  ping status extended-status processlist variables version: {does: read}
  drop: {does: destroy, action: delete, operands: name}
examples:
  read: [mysqladmin -h db processlist]
  read unknown: [mysqladmin status shutdown]
