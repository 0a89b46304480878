also: gunzip bzip2 bunzip2 xz unxz
# In place, it writes a name that is not among its arguments.
does: change
bare: read
flags: -NUM -d -f -k -n -q -v --decompress --keep
options:
  -c -l -t --stdout --list --test: {instead: read}
operands: read...
examples:
  read: ["gzip -dc app.log.gz", "gunzip -t a.gz"]
  read change: ["gzip app.log"]
