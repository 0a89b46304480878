# --pager, --tee, --init-command and --defaults-file are left out: they run or write things.
also: mariadb
does: read
flags: >
  -u= --user= -p=? --password=? -P= --port= -B --batch -N --skip-column-names -s --silent -t --table -E --vertical -r --raw -A
  -v --connect-timeout=
options:
  -e= --execute=: {value: sql}
  -h= --host= -S= --socket=: {value: server}
  -D= --database=: {when: {mysql: {does: secret}, "*": {}}}
operands: text
words:
  mysql: {does: secret} # there the table "user" holds passwords
stdin: sql
examples:
  read: ["mysql -h 127.0.0.1 -u app shop -e 'SHOW TABLES'"]
  read secret: ["mysql mysql -e 'SELECT * FROM user'"]
  read unknown: ["mysql -e 'SELECT wipe' -e '(1)'"]
  read destroy: ["mysql -e 'DELETE FROM orders'"]
