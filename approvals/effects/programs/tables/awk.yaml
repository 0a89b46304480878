also: gawk mawk nawk
does: read
flags: -F= -v=
options:
  -f=: {value: script, first: true}
operands: awk read...
examples:
  read: ["awk -F, '$3 > 10 {print $1 \"|\" $2}' a.csv", "awk '/a|b/ {n++} END {print n/NR, (n > 1)}' a", "awk 'NR>=10 && NR<=20' a"]
  read secret: ["awk 'BEGIN {print ENVIRON[\"KEY\"]}'", "awk 1 .env"]
  read unknown:
    - "awk '/password/' app.ini"
    - "awk 1 /inet/tcp/0/localhost/80"
    - awk 'BEGIN {system("id")}'
    - awk '{print > "out"}' a
    - awk '{print | "sh"}' a
    - awk 'BEGIN {getline x < ".env"; print x}'
    - awk '{print /;/ > "out"}' a
    - awk -i inplace 1 a
