also: prettier tsc jest vitest mypy pyright ty flake8 pylint black isort rspec
# Each loads plugins or settings that are code.
project: true
shape: command
flags: -q -v --check --color --coverage --diff --no-color --noEmit --pretty --quiet --run --silent --strict --verbose
options:
  --fix --write: {}
operands: list...
examples:
  read unknown: ["eslint --fix src"]
  unknown: ["tsc --noEmit"]
