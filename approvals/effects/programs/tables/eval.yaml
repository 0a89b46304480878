help: false
shape: never
operands: shell
examples:
  read unknown: ["eval ls"]
  destroy unknown: ["eval 'rm x'"]
