does: read
flags: -p= --port= -U= --username= -q --quiet -t= --timeout=
options:
  -h= --host= -d= --dbname=: {value: server}
examples:
  read: [pg_isready -h db]
