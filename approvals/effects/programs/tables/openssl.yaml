whole_flags: true
commands:
  version: {does: read, flags: -a}
  x509:
    does: read
    flags: -noout -text -dates -startdate -enddate -subject -issuer -serial -fingerprint -sha256 -checkend= -ext= -inform=
    options: {-in=: {value: read}}
  rsa ec pkey pkcs8 pkcs12: {does: secret unknown, flags: -in= -text -nodes -noout, options: {-pubin: {instead: unknown}}}
examples:
  read: [openssl x509 -in site.crt -noout -dates]
  read unknown: [openssl x509 -in site.crt -out copy.crt]
  secret unknown: ["openssl rsa -in site.crt"]
