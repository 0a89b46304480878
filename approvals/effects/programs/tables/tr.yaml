does: read
inert: true
flags: -c -C -d -s -t --delete --squeeze-repeats --complement
operands: text...
examples:
  read: ["tr -d '\\n' < notes.txt"]
  read secret: ["tr '\\0' '\\n' < /proc/self/environ"]
