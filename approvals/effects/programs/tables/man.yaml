also: apropos whatis
does: read
flags: -f -k -w
operands: text...
words:
  "*/*": {does: unknown} # a file
examples:
  read: [man 5 crontab]
