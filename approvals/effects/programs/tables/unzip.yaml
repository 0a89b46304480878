# Unpacking writes whatever names the archive holds, so it is more than an edit.
does: change
flags: -o -q -n -j -d=
options:
  -l -t: {instead: read}
  -p: {instead: unknown, operands: read read...} # with no name, it prints every file
# After the archive, -l is the name of a member.
flags_first: true
operands: read text...
examples:
  read: ["unzip -l app.zip"]
  read change: ["unzip -q app.zip", "unzip app.zip main.go -l"]
  read secret unknown: ["unzip -p a.zip .env"]
