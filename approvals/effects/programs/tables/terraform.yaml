also: tofu
version: -version
whole_flags: true
flags: -no-color
options:
  -chdir=: {value: dir}
commands:
  version: {does: read, flags: -json}
  fmt:
    does: edit
    action: write
    flags: -diff -recursive
    options: {-check: {instead: read, action: read}}
  workspace:
    commands:
      list show: {does: read}
      select new: {does: change, operands: name}
      delete: {does: destroy, action: delete, operands: name}
  state:
    commands:
      list: {does: read, operands: name...}
      show pull: {does: secret, action: reveal, operands: name...}
      mv: {does: change, operands: name...}
      rm push: {does: destroy, operands: name...}
  output show: {does: secret, action: reveal, flags: -json -raw, operands: name...}
  # These start the providers and programs that the project names.
  init validate plan providers graph:
    does: unknown
    action: run
    project: true
    flags: -upgrade -input= -lock= -refresh= -target= -var= -var-file= -detailed-exitcode -compact-warnings
  # A plan may replace or delete anything.
  apply: {does: change destroy, flags: -auto-approve -input= -target= -var= -var-file= -destroy -replace=, operands: name...}
  destroy: {does: destroy, action: delete, flags: -auto-approve -input= -target= -var= -var-file=}
  import taint untaint force-unlock: {does: change, flags: -force, operands: name...}
examples:
  read: [terraform state list, tofu workspace show, terraform fmt -check -recursive]
  secret: [terraform output -json, terraform state pull]
  destroy: [terraform destroy -auto-approve]
  unknown: [terraform plan, terraform console]
  change: ["terraform -chdir=/etc fmt"]
  edit unknown: ["terraform fmt -check=false"]
