does: read
inert: true
flags: "-1= -2= -a= -e= -i -j= -o= -t= -v= --header"
operands: read...
examples:
  read: ["join -t, a.csv b.csv"]
