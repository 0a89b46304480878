commands:
  find-*-password dump-keychain export: {does: secret, flags: -g -w -a= -s=, operands: text...}
examples:
  secret: [security find-generic-password -w -s db]
