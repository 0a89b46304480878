does: read
flags: -a -n -P -l -t -U -w -R -i=? -s=? -p= -u= -c= -d=
operands: text...
words:
  +d +l +l1 +c: {}
  +*: {does: unknown}
examples:
  read: ["lsof -i :8080", "lsof -nP -iTCP -sTCP:LISTEN", lsof -p 123, lsof +D /var/log, "lsof -ti:3000"]
  read unknown: [lsof -Db]
