also: iostat mpstat
does: read
flags: -a -c -d -h -k -m -s -t -u -w -x -y -z -A -N -p -P= -S=
operands: text...
examples:
  read: [vmstat 1 5, iostat -xz 1 3, mpstat -P ALL 1 1]
