also: prettier tsc jest vitest mypy pyright ty flake8 pylint black isort rspec biome oxlint stylelint mocha phpunit phpstan rubocop staticcheck bandit
# Each loads plugins or settings that are code.
project: true
shape: command
flags: >
  -q -v --color --coverage --no-color --noEmit --pretty --quiet --run --silent --strict --verbose
  --ext= --max-warnings= --runInBand --passWithNoTests --ignore-missing-imports -t= --testNamePattern=
options:
  --check --diff --fix --write: {}
operands: list...
examples:
  read unknown: ["eslint --fix src"]
  unknown: ["tsc --noEmit"]
