operands: text...
shape: never
words:
  of=/dev/null: {}
  of=*: {does: destroy}
examples:
  destroy unknown: ["dd if=/dev/zero of=/dev/sda"]
