does: change
flags: -NUM -j -q -r
options:
  -d -m --delete --move: {does: destroy}
operands: write search...
examples:
  read edit change: ["zip -r out.zip src"]
  read edit change secret: ["zip out.zip .env"]
