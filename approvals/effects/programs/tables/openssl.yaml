whole_flags: true
commands:
  version: {does: read, flags: -a}
  x509:
    does: read
    flags: -noout -text -dates -startdate -enddate -subject -issuer -serial -fingerprint -sha256 -checkend= -ext= -inform=
    options: {-in=: {value: read}}
examples:
  read: [openssl x509 -in site.crt -noout -dates]
  unknown: [openssl rsa -in site.crt]
  read unknown: [openssl x509 -in site.crt -out copy.crt]
