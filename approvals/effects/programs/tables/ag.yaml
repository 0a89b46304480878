does: read
flags: -c -i -l -Q -s -w --column --nocolor
operands: pattern visible...
examples:
  read: [ag -i todo src]
  read secret: [ag KEY .env]
