does: read
flags: -b -h -i -I -k -L --brief --mime --mime-type --mime-encoding
operands: list...
examples:
  read: ["file -b bin/app"]
  read unknown: ["file -C -m magic", "file -f .env"]
