does: read
flags: >
  -b -d -f -g -i -M -h -n -R -r -V -c -C -m -s -u -z -k= -t= -S= --key= --field-separator= --buffer-size=
  --ignore-leading-blanks --dictionary-order --ignore-case --general-numeric-sort --month-sort --human-numeric-sort
  --numeric-sort --random-sort --reverse --version-sort --check=? --merge --stable --unique --zero-terminated --parallel=
options:
  -o= --output=: {value: write}
operands: read...
examples:
  read: ["sort -rn -k2 counts.txt", "sort -t, -u a.csv b.csv"]
  read edit: ["sort -uo out.txt in.txt"]
  read change: ["sort in.txt --output=/etc/hosts"]
  read unknown: ["sort --compress-program=sh big.txt", "sort --out=x in.txt", "sort *"]
  read edit destroy: ["sort a.txt > a.txt", "sort -o a.txt /dev/null"]
