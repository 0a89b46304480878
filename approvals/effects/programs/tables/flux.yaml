flags: -A -n= --all-namespaces --namespace= --context=
commands:
  get logs events tree: {does: read, operands: name...}
examples:
  read: [flux get kustomizations -A]
