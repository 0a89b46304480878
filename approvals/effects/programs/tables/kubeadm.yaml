commands:
  version: {does: read}
  token: {does: secret unknown, operands: text...}
examples:
  secret unknown: [kubeadm token create]
