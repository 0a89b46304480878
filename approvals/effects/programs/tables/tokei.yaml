also: scc
does: read
operands: list...
examples:
  read: [tokei src]
