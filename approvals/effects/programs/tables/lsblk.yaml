does: read
flags: -a --all -b --bytes -d --nodeps -f --fs -J --json -l --list -m -n --noheadings -o= --output= -p --paths -r -t -e=
operands: name...
examples:
  read: ["lsblk -o NAME,SIZE", lsblk -f]
