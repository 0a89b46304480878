does: read
inert: globs
flags: -a -b -c -h -k -L -m -s -S -x -d= -B= -t= --all --apparent-size --exclude= --human-readable --inodes --max-depth= --summarize --threshold= --time=? --total
operands: list...
examples:
  read: ["du -sh * | sort -h"]
