also: objdump nm size otool
does: read
flags: -a -C -d -D -g -h -l -L -r -S -t -T -u -W
operands: read...
words:
  "@*": {does: unknown} # a file of flags
examples:
  read: [readelf -d app, nm -D lib.so]
