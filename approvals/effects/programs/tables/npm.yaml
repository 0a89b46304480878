flags: -s --json --silent
options:
  -g -w= --global --prefix= --workspace= --workspaces: {}
commands:
  ls list ll la explain why root prefix: {does: read, flags: -a -l -p --all --depth= --long --omit= --parseable, operands: text...}
  # These ask the registry. Any other address in an operand would be fetched, or cloned and built.
  view info show outdated search:
    does: read
    operands: host...
    words: {"@*/*/* @*:*": {does: unknown}, "@*": {}, "*/* *:* .*": {does: unknown}}
  audit: {does: read, flags: --audit-level= --omit= --production}
  install i ci add update up rebuild dedupe link:
    {does: change unknown, action: install, project: true, shape: operands, flags: -D -E --no-audit --no-fund --save --save-dev --save-exact, operands: name...}
  uninstall remove rm prune: {does: destroy unknown, action: uninstall, operands: name...}
  run run-script: {bare: read, project: true, shape: operands, flags: --if-present, operands: text...}
  test t start: {project: true, shape: operands, flags: --if-present, operands: text...}
  exec x: {project: true, flags: -y --yes, operands: command}
  publish version deprecate: {does: change unknown, project: true, operands: name...}
  unpublish: {does: destroy, action: delete, flags: -f --force, operands: name...}
  token: {does: secret, operands: text...}
  whoami: {does: read}
  pkg: {commands: {get: {does: read, operands: text...}}}
  config c:
    shape: never
    commands:
      get: {operands: text, words: {registry prefix cache: {instead: read}, "*auth* *token* *password*": {does: secret}}}
version: -v
examples:
  read: ["npm run", "npm config get registry", "npm ls --depth=0", "npm view @types/node version", "npm -v", "npm outdated"]
  unknown: ["npm run build", "npm test -- --watch=false"]
  read unknown: ["npm audit fix", "npm view git+ssh://example.com/a"]
  change unknown: ["npm install -D typescript"]
  destroy unknown: ["npm run db:drop", "npm cache clean"]
