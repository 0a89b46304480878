also: bao
whole_flags: true
flags: -field= -format= -mount=
commands:
  status version: {does: read}
  read unwrap print login token: {does: secret, operands: name...}
  kv:
    commands:
      get: {does: secret, operands: name}
examples:
  read: [vault status]
  secret: [vault kv get secret/db]
  destroy unknown: [vault kv delete secret/db]
