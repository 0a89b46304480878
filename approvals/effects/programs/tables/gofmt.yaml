does: read
whole_flags: true
flags: -d -e -l -s
options:
  # Given a folder, it rewrites only Go files.
  -w: {instead: edit, files: update}
operands: read...
examples:
  read: ["gofmt -l ."]
  edit: ["gofmt -w main.go"]
