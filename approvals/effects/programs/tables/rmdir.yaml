also: unlink shred srm rimraf trash trash-put
does: destroy
inert: true
flags: -f -p -u -v -z -n= --parents
operands: delete...
examples:
  destroy: ["rmdir build", "shred -u notes.txt"]
