whole_flags: true
commands:
  version: {does: read, flags: -m, operands: list...}
  help: {does: read, operands: text...}
  doc: {does: read, flags: -all -c -short -src -u, operands: text..., words: {"*@*": {does: unknown}}}
  list: {does: read, flags: -deps -e -f= -find -json=? -m -test -u -versions, operands: text..., words: {"*@*": {does: unknown}}}
  env:
    does: read
    flags: -json
    options:
      -w -u: {instead: change, action: update}
    shape: never
    operands: name...
  test build vet:
    project: true
    shape: command
    flags: -bench= -benchmem -benchtime= -count= -cover -failfast -json -p= -parallel= -race -run= -short -shuffle= -skip= -tags= -timeout= -trimpath -v
    options:
      -o= -coverprofile=: {value: write}
    operands: list...
  run generate tool fmt fix: {project: true, operands: text...}
  get install: {does: change, action: install, flags: -u -v, operands: name...}
  clean: {does: destroy, flags: -cache -modcache -testcache, operands: name...}
  mod:
    commands:
      graph why verify: {does: read, flags: -m, operands: text...}
      tidy download init vendor: {does: change, operands: name...}
examples:
  read: ["go version", "go list -m all", "go doc -all strings", "go env GOPATH"]
  unknown: ["go run ."]
  change: ["go env -w GOFLAGS=-x", "go mod tidy"]
  read unknown: ["go test -race ./...", "go list -toolexec ./run -export ."]
