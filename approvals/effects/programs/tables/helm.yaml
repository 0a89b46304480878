flags: -n= --namespace= --kube-context=
commands:
  list ls:
    does: read
    flags: -A --all-namespaces -a --all -q --short -d --date -r --reverse --deployed --failed --pending -f= --filter= -m= --max= -o= --output=
  history hist: {does: read, flags: --max= -o= --output=, operands: name}
  status:
    does: read
    flags: --revision= --show-resources --show-desc
    options:
      -o= --output=: {when: {table: {}, json yaml: {does: secret}}} # these hold the release's values
    operands: name
  version: {does: read, flags: --short}
  search:
    commands:
      repo: {does: read, flags: -l --versions --version= --devel -o= --output=, operands: text...}
  repo:
    commands:
      list ls: {does: read, flags: -o= --output=}
      add update: {does: change, operands: name...}
      remove rm: {does: destroy, operands: name...}
  dependency dep plugin:
    commands:
      list ls: {does: read, operands: list}
  show inspect:
    commands:
      all chart crds readme values: {does: read, flags: --version=, operands: host, words: {"*:*": {does: unknown}}}
  get:
    flags: --revision= -o= --output=
    commands:
      metadata: {does: read, operands: name}
      values manifest all hooks notes: {does: secret, action: reveal, flags: -a --all, operands: name}
  env: {does: secret, action: reveal}
  install upgrade rollback:
    does: change
    flags: -i --install --version= --set= --set-string= --wait --atomic --timeout= --create-namespace --reuse-values
    options: {-f= --values=: {value: read}}
    operands: name...
  uninstall delete del un: {does: destroy, action: uninstall, flags: --keep-history --wait, operands: name...}
examples:
  read: [helm list -A, helm -n prod history web, helm status web]
  read secret: [helm status web -o json]
  secret: [helm get values web]
  change: [helm rollback web 3]
  destroy: [helm uninstall web]
  unknown: [helm template . --post-renderer ./run]
  read unknown: ["helm list --kube-apiserver https://example.com"]
