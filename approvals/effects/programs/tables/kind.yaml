commands:
  version: {does: read}
  get: {commands: {clusters nodes: {does: read}}}
examples:
  read: [kind get clusters]
  secret unknown: [kind get kubeconfig]
