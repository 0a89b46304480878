help: false
flags: -l --login
options:
  -c= --command=: {value: shell}
operands: text...
shape: never
examples:
  destroy unknown: ["su - postgres -c 'dropdb app'"]
