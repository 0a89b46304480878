also: base32
does: read
flags: -d -D -w= --decode --wrap=
operands: read
examples:
  read: ["echo aGk= | base64 -d"]
  read secret: ["base64 ~/.ssh/id_ed25519"]
