does: read
flags: -c -d -D -i -u -z -f= -s= -w= --count --repeated --unique --ignore-case
operands: read write
examples:
  read: ["sort names | uniq -c"]
  read edit: ["uniq in.txt out.txt", "uniq ./*.txt"]
