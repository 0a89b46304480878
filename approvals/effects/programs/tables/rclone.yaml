commands:
  sync move: {does: change destroy, operands: name...}
  config: {does: secret unknown, operands: text...}
examples:
  change destroy: ["rclone sync a remote:b"]
