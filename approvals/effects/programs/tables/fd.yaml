also: fdfind
does: read
flags: -0 -a -F -g -H -i -I -l -L -p -s -u -d= -e= -E= -S= -t= --absolute-path --changed-within= --color= --exclude= --extension= --full-path --glob --hidden --max-depth= --no-ignore --type=
operands: text list...
examples:
  read: ["fd -e go -t f handler"]
  read unknown: ["fd -x rm"]
