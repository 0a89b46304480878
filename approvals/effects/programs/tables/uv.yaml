flags: -q -v --no-progress --offline --quiet --verbose
commands:
  run:
    project: true
    shape: operands
    flags: --frozen --locked --no-sync
    options:
      -p= -w= --active --no-project --all-extras --all-groups --dev --directory= --extra= --group= --package= --project= --python= --with= -m --module: {}
    operands: command
  pip:
    commands:
      list freeze tree check show: {does: read, flags: --format= --outdated, operands: text...}
      install sync:
        does: change unknown
        action: install
        project: true
        options:
          -e -U -p= -r= --editable --python= --requirement= --system --upgrade: {}
        operands: name...
      uninstall: {does: destroy, action: uninstall, operands: name...}
  sync add lock: {does: change unknown, action: install, project: true, flags: --all-extras --all-groups --dev --extra= --frozen --group= --locked, operands: name...}
  remove: {does: destroy unknown, action: uninstall, operands: name...}
  venv init: {does: change, action: create, flags: -p= --python= --seed, options: {-c --clear: {does: destroy}}, operands: name}
  python tool:
    commands:
      list dir: {does: read}
      install: {does: change unknown, action: install, operands: name...}
      run: {operands: command}
  cache: {commands: {dir: {does: read}, clean prune: {does: destroy, operands: name...}}}
  auth: {does: secret, operands: text...}
version: -V
examples:
  read: ["uv pip list", "uv --version"]
  unknown: ["uv run pytest -x", "uv run python -c 'print(1)'"]
  change unknown: ["uv sync --dev"]
