also: unlink shred
does: destroy
inert: true
flags: -f -p -u -v -z -n= --parents
operands: delete...
examples:
  destroy: ["rmdir build", "shred -u notes.txt"]
