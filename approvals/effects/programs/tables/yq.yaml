does: read
flags: -C -e -M -n -N -P -r -y -I= -o= -p= --indent= --input-format= --no-doc --output-format= --prettyPrint
options:
  -i --inplace --in-place: {instead: edit, files: update}
# Given one operand, it takes it for a file if there is one of that name.
operands: jq read...
words: &files
  "*.env* */* *.y*ml *.json *.conf *.toml *.tfstate *.tfvars *kubeconfig* credentials .*rc": {value: read}
commands:
  e eval ea eval-all: {does: read, operands: jq read..., words: *files}
examples:
  read: ["yq .services compose.yaml", "yq e '.a' a.yaml"]
  read edit: ["yq -i '.a = 1' a.yaml"]
  read secret: ["yq -n 'strenv(KEY)'", "yq secrets.yaml", "yq kubeconfig"]
  read unknown: ["yq -n 'load(\"x\")'", "yq .db.password values.yaml"]
