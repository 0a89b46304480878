does: edit
flags: -a -c -m -d= -t= -r=
operands: write...
examples:
  edit: ["touch notes.md"]
  change: ["touch ../x", "touch ./-rf"]
