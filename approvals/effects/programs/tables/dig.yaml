does: read
flags: -4 -6 -t= -c=
options:
  -x= -q=: {value: host}
operands: host...
words:
  +tls-* +https* +http-*: {does: unknown} # these read files or pick a URL
examples:
  read: [dig +short example.com MX, dig -x 10.0.0.1]
  read unknown: [dig -f .env, dig $NAME.example.com]
