also: yarn bun
# Any word that is no subcommand is a script of the project.
project: true
flags: -s --json --silent
options:
  -r -w -F= --filter= --recursive: {}
  -e= -p= --eval= --print=: {value: code}
commands:
  install i add update up upgrade: {does: change unknown, action: install, project: true, shape: operands, flags: -D --dev --frozen-lockfile --immutable --save-dev, operands: name...}
  remove rm uninstall: {does: destroy unknown, action: uninstall, project: true, operands: name...}
  exec dlx x node: {project: true, operands: command}
  "*": {project: true, shape: operands, operands: text...}
version: -v
examples:
  read: ["yarn --version"]
  unknown: ["pnpm build -v", "yarn test --help", "bun run dev"]
  change unknown: ["pnpm add -D vitest"]
