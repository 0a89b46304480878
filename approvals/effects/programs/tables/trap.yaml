help: false
shape: never
operands: text...
words:
  "rm?*": {does: destroy}
examples:
  destroy unknown: ["trap 'rm -f a' EXIT"]
