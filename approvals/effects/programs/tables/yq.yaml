does: read
flags: -C -e -M -n -N -P -r -y -I= -o= -p= --indent= --input-format= --no-doc --output-format= --prettyPrint
options:
  -i --inplace --in-place: {instead: edit, files: update}
# Given one operand, it takes it for a file if there is one of that name.
operands: jq read...
words:
  "*.env* */* *.y*ml *.json": {value: read}
commands:
  e eval ea eval-all: {does: read, operands: jq read..., words: {"*.env* */* *.y*ml *.json": {value: read}}}
examples:
  read: ["yq .services compose.yaml", "yq e '.a' a.yaml"]
  read edit: ["yq -i '.a = 1' a.yaml"]
  read secret: ["yq -n 'strenv(KEY)'", "yq secrets.yaml"]
  read unknown: ["yq -n 'load(\"x\")'"]
