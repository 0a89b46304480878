also: gsed
does: read
flags: -n -E -r -s -u -z --quiet --silent --regexp-extended --null-data --separate
options:
  -e= --expression=: {value: sed, first: true}
  -f= --file=: {value: script, first: true}
  # A suffix may name another file, as -i'.git/*' does.
  -i=? --in-place=?: {instead: edit, files: update, when: {.bak .orig .old .tmp .backup: {}, "?*": {does: unknown}, "*": {}}}
operands: sed read...
examples:
  read: ["sed -n '10,20p' main.go", "sed -E 's/a(.)/\\1/g; /^$/d' a.txt", "sed 's/[^/]*$//'", "sed -n '/start/,/end/{p;q}' a.txt"]
  edit: ["sed -i 's|old|new|g' a.go b.go", "sed -i '' s/a/b/ a.txt", "sed -i.bak -e 1d a.txt", "sed -i '3i\\hello world' a.txt", "sed -i s/password/login/ app.ini"]
  edit unknown: ["sed -i '' 's/a/b/w /etc/x' a", "sed -i p 'w /etc/x' a", "sed -i'.git/*' p config"]
  change: ["sed -i s/a/b/ /etc/hosts", "sed -i s/a/b/ .git/config"]
  read unknown: ["sed 's/a/b/w out' a", "sed '1e id' a", "sed 's/a/id/e' a", "sed 'r .env' a", "sed -f x.sed a", "sed -n -e p -e 'W out' a"]
  edit destroy: ["sed -i d a.txt", "sed -n -i s/a/b/ a.txt"]
