also: scp
does: change unknown
flags: -a -h -n -P -q -r -v -z --exclude= --progress
options:
  -e= -i=: {}
operands: text...
examples:
  change destroy unknown: [rsync -a --delete a/ b/]
  change secret unknown: ["scp .env web:"]
