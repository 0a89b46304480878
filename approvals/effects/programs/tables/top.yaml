does: read
flags: -b -c -H -i -1 -S -n= -d= -p= -u= -U= -o= -w=? -l= -E= -e=
operands: text...
examples:
  read: [top -bn1, top -b -n 1 -o %MEM -w 200]
