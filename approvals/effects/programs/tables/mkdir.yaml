does: edit
flags: -p -v --parents --verbose
operands: write...
examples:
  edit: ["mkdir -p docs/{a,b}"]
  change: ["mkdir /opt/app", "mkdir -p .git/hooks"]
