does: read
inert: true
flags: -L -f -t -x -c= --format= --printf= --dereference --terse
operands: list...
examples:
  read: ["stat -c %s main.go", "stat -f %z main.go"]
