does: read
flags: -a -C -d -D -f -F -h -i -J -l -n -p -r -s -t -u -x -L= -L1 -L2 -L3 -L4 -aL= -dL= -I= -P= --charset= --dirsfirst --du --filelimit= --gitignore --noreport --prune
options:
  -o=: {value: write}
operands: list...
# Tree takes the value of a flag in a cluster from the next word, so -Lo is not -L o.
whole_flags: true
examples:
  read: ["tree -L 2 -I node_modules"]
  read edit: ["tree -o tree.txt"]
  read unknown: ["tree -Lo 1 /etc/x"]
