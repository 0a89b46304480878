whole_flags: true
does: read
flags: -readonly -safe -bail -batch -header -noheader -column -csv -json -line -list -box -table -markdown -tabs -separator= -nullvalue=
options:
  -cmd=: {value: sql}
operands: read sql...
words:
  file:*: {does: unknown}
stdin: sql
examples:
  read: ["sqlite3 -header app.db 'SELECT * FROM orders' .tables"]
  read destroy: ["sqlite3 app.db 'DROP TABLE orders'"]
  read unknown: ["sqlite3 app.db '.shell ls'"]
  read secret: ["sqlite3 '/Users/dev/Library/Application Support/Google/Chrome/Default/Cookies' .tables"]
