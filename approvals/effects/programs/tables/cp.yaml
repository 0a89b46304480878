does: edit
flags: -f -i -n -p -u -v --force --no-clobber --verbose
options:
  -r -R -a --recursive --archive: {files: search}
  -t= --target-directory=: {value: into, operands: copy...}
operands: copy... into
examples:
  read edit: ["cp a.txt b.txt", "cp -r src backup", "cp /tmp/a.txt docs/"]
  read change: ["cp a.txt /tmp", "cp hook .git/hooks/pre-commit", "cp /tmp/.mcp.json .", "cp .env.example .env"]
  read change secret: ["cp .env notes.txt"]
  read change secret unknown: ["cp -r ~/.ssh keys"]
  read edit unknown: ["cp -r template/. ."]
  destroy: ["cp /dev/null app.log", "cp /dev/zero app.db"]
