commands:
  list: {does: read, operands: text..., words: {"*[^a-z0-9_]*": {does: unknown}}} # a semicolon starts another command
examples:
  read: [nft list ruleset]
  read unknown: ["nft list 'ruleset; flush ruleset'"]
