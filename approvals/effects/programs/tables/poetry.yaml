also: pipenv pdm hatch bundle pixi
project: true
help: false
commands:
  run exec: {project: true, operands: command}
  install add sync update: {does: change unknown, action: install, project: true, operands: name...}
  config: {shape: never, operands: text...}
examples:
  unknown: ["poetry run pytest", "bundle exec rspec"]
  change unknown: ["poetry install"]
