does: read
flags: -a --list-full -l --list-name -f --full -c --count -i -n -o -x --exact -v -d= -u= -U= -g= -P= --parent= -t=
operands: text
examples:
  read: [pgrep -af nginx]
  read unknown: [pgrep --signal KILL nginx]
