# A link gives a file a name by which it would be judged otherwise.
does: change
action: create
shape: never
flags: -f -n -r -s -v --force --symbolic
operands: read... write
examples:
  read edit change: ["ln -s ../common lib"]
  read edit change secret: ["ln -s ~/.ssh/id_rsa notes.txt"]
