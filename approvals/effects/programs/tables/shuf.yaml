does: read
flags: -n= -i= -r --head-count=
options:
  -o= --output=: {value: write}
operands: read
examples:
  read: ["shuf -n 5 names.txt"]
  read edit: ["shuf -o out.txt names.txt"]
