commands:
  version: {does: read}
  run: {project: true, shape: command, flags: -v --new --new-from-rev= --timeout=, options: {--fix: {}}, operands: list...}
examples:
  read unknown: [golangci-lint run ./...]
