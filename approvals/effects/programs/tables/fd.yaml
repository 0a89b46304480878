also: fdfind
does: read
flags: -0 -a -F -g -H -i -I -l -L -p -s -u -d= -e= -E= -S= -t= --absolute-path --changed-within= --color= --exclude= --extension= --full-path --glob --hidden --max-depth= --no-ignore --no-ignore-vcs --type=
options:
  -x= -X= --exec= --exec-batch=: {does: unknown, when: {rm rmdir shred unlink: {does: destroy}, "*": {}}}
operands: text list...
examples:
  read: ["fd -e go -t f handler"]
  read destroy unknown: ["fd -e pyc -x rm"]
