also: gtimeout
does: read
shape: inner
flags: -k= -s= -v --kill-after= --signal= --foreground --preserve-status --verbose
operands: text command
examples:
  read: ["timeout 5 tail -f app.log"]
  read destroy: ["timeout -s KILL 5 rm -r build"]
