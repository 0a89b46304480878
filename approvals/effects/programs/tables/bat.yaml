also: batcat
does: read
flags: -A -n -p -P -l= -r= --color= --language= --line-range= --number --plain --style=
options:
  --paging=: {when: {never: {}}}
operands: read...
words:
  cache: {does: unknown} # a subcommand
examples:
  read: [bat -n main.go]
  read secret: [bat -p .env]
