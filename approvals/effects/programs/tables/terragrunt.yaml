project: true
commands:
  output show: {does: secret unknown, operands: name...}
examples:
  secret unknown: [terragrunt output]
  destroy unknown: [terragrunt run-all destroy]
