does: change
flags: -d= -h= -p= -U= -j= --dbname= --no-owner --if-exists
options:
  -c --clean: {does: destroy}
operands: name
examples:
  change destroy: [pg_restore --clean -d app app.dump]
