does: change
action: create
flags: -NUM -j -q -r
operands: write search...
examples:
  read edit change: ["zip -r out.zip src"]
  read edit change secret: ["zip out.zip .env"]
