also: rev zcat bzcat xzcat zstdcat gzcat
does: read
operands: read...
examples:
  read: ["tac app.log", "zcat app.log.1.gz"]
