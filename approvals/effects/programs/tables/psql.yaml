# -o, -L and -v are left out: they write files, run commands, or fill in the SQL.
does: read
flags: >
  -p= --port= -U= --username= -w --no-password -X --no-psqlrc -1 --single-transaction -q --quiet -a -e -E -A --no-align -t
  --tuples-only -x --expanded --csv -H --html -F= --field-separator= -P= --pset=
options:
  -l --list: {instead: read}
  -c= --command=: {value: sql}
  -f= --file=: {value: script}
  -h= --host= -d= --dbname=: {value: server}
  -v= --set=: {when: {on_error_stop=1 on_error_stop=on: {}}}
operands: server text
stdin: sql
examples:
  read:
    - "echo 'select 1' | psql"
    - psql -h localhost -U app shop -Atc 'SELECT count(*) FROM orders'
    - PGPASSWORD=dev psql shop -c 'SELECT 1'
    - psql postgres://app@db:5432/shop -c '\dt'
  read destroy: ["echo 'drop table a' | psql", "psql -c 'SELECT 1' -c 'DROP TABLE orders'"]
  read secret: ["psql -c 'TABLE pg_shadow'"]
  read unknown: ["psql -h example.com -c 'SELECT 1'", "psql -d 'host=example.com' -c 'SELECT 1'"]
  read destroy unknown: ["psql -c \"delete from a where id = $id\""]
