also: gpg2 age
options:
  -d --decrypt --export-secret-keys --export-secret-subkeys: {does: secret}
operands: text...
examples:
  secret unknown: [gpg -d a.gpg]
