also: dir vdir
does: read
inert: true
flags: >
  -1 -a -A -b -B -c -C -d -f -F -g -G -h -H -i -k -l -L -m -n -N -o -O -p -q -Q -r -R -s -S -t -T -u -U -v -x -X -Z -@ -e -I= -w=
  --all --almost-all --color=? --classify --directory --full-time --group-directories-first --human-readable --ignore= --hide=
  --inode --recursive --reverse --size --sort= --time= --time-style= --block-size= --dereference --format=
operands: list...
examples:
  read: ["ls -la", "ls -1t *.md ~/.ssh", "ls \"$dir\""]
  read unknown: ["ls --frobnicate"]
