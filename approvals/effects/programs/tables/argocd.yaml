commands:
  app: {commands: {list get history: {does: read, operands: name}}}
examples:
  read: [argocd app get web]
