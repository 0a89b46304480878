does: read
flags: -u -R -I=? -d= -r= -v= --date= --iso-8601=? --rfc-3339= --reference= --utc
options:
  -s= --set=: {does: change, action: update}
operands: text
words:
  "+*": {}
  "*": {does: change, action: update}
examples:
  read: ["date", "date -u +%F", "date -d yesterday +%s"]
  read change: ["date -s 12:00", "date 010112002030"]
