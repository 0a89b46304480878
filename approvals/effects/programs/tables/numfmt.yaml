does: read
inert: true
flags: --from= --to= --field= --suffix= --format= --header=?
operands: text...
examples:
  read: ["numfmt --to=iec 1024"]
