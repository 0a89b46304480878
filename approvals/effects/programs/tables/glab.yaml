commands:
  mr issue ci release:
    commands:
      list view diff status: {does: read, flags: --all --comments, operands: name, words: {"*:*": {does: unknown}}}
  auth: {commands: {status: {does: read, options: {-t --show-token: {does: secret}}}}}
examples:
  read: [glab mr view 12]
  read secret: [glab auth status -t]
