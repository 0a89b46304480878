flags: -v -n -4 -6 -w=
options:
  -z: {instead: read} # connects, and sends nothing
operands: host text
examples:
  read: [nc -zv db 5432]
  unknown: [nc db 5432]
  read unknown: [nc -z -e sh db 1]
