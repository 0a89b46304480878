# Handing out secrets is what these are for.
also: gopass op bw lpass secret-tool keyring doppler infisical chamber aws-vault sops ansible-vault docker-credential-desktop docker-credential-osxkeychain docker-credential-pass
does: secret unknown
operands: text...
commands:
  run: {operands: command}
  exec: {operands: name command}
examples:
  secret unknown: [pass show db, "op read op://app/db/password", sops -d a.yaml]
