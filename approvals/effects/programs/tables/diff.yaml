does: read
flags: >
  -a -b -B -c -d -E -i -N -p -q -s -t -u -w -y -Z -C= -U= -W= -I= -x= --brief --color=? --context=? --unified=? --exclude=
  --ignore-all-space --ignore-blank-lines --ignore-case --ignore-space-change --label= --new-file --side-by-side
  --strip-trailing-cr --suppress-common-lines --width=
options:
  -r --recursive: {operands: search search}
operands: visible visible
examples:
  read: ["diff -u old.txt /tmp/new.txt", "diff -r src lib", "diff <(ls a) <(ls b)"]
  read secret: ["diff .env .env.example", "diff -N ~/.aws /tmp"]
