# Its config file can turn a check into a fix, and it writes a cache.
commands:
  rule linter version: {does: read, operands: text}
  check format:
    shape: command
    flags: -q --ignore= --output-format= --quiet --select= --statistics
      --check --diff --fix --unsafe-fixes
    operands: read...
examples:
  read: ["ruff --version"]
  read unknown: ["ruff check --fix src"]
