does: read
flags: -A -D --df -J --json -l --list -n --noheadings -o= --output= -r -R -t= --types= -T= --target= -S= --real
operands: name...
examples:
  read: [findmnt -T /var]
