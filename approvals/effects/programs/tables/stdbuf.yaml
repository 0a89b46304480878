does: read
shape: inner
flags: -i= -o= -e=
operands: command
examples:
  read: ["stdbuf -oL grep x app.log"]
