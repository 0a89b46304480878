# Their dialects are not known well enough to call a statement a read.
also: clickhouse-client cqlsh sqlcmd
options:
  -c= -e= -q= -Q= --query= --execute=: {value: sql}
operands: text sql...
examples:
  read unknown: ["duckdb a.db 'select 1'"]
  destroy unknown: ["clickhouse-client -q 'drop table a'"]
