does: read
flags: -a -m -n -o -p -r -s -v --all
examples:
  read: ["uname -sm"]
