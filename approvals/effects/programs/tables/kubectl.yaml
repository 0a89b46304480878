# --server, --kubeconfig, --token and --as are left out: they pick another server or identity. So is -v, which logs tokens.
also: oc
flags: -n= --namespace= --context= --request-timeout=
options:
  -o= --output=:
    value: text
    when:
      "*password* *].env *].env[^a-z]* *..env* *token} *token *secret_key* *api_key*": {does: secret}
      wide yaml json name go-template jsonpath=* jsonpath-as-json=* custom-columns=* go-template=*: {}
      =wide =yaml =json =name =jsonpath=* =custom-columns=* =go-template=*: {} # as in -o=json
commands:
  get describe:
    does: read
    flags: >
      -A --all-namespaces=? -l= --selector= --field-selector= -L= --label-columns= --show-labels --show-kind --no-headers=?
      --sort-by= -w --watch --watch-only --ignore-not-found --chunk-size= --show-events=? --show-managed-fields
    options:
      --template=: {}
      --raw=: {when: {/healthz /livez /readyz /version /metrics: {}, "*secret*": {does: secret}}}
    operands: noun name...
    words:
      secret secrets secret[/.,]* secrets[/.,]* *,secret *,secrets *,secret[/.,]* *,secrets[/.,]*: {does: secret, action: reveal}
      "*oauth*token *oauth*tokens *oauthaccesstoken* oauthclient*": {does: secret, action: reveal}
  logs:
    does: read
    flags: >
      -c= --container= --all-containers=? --all-pods=? -f --follow=? -p --previous=? -l= --selector= --since= --since-time=
      --tail= --timestamps=? --prefix=? --limit-bytes= --max-log-requests= --ignore-errors
    operands: name...
  diff:
    does: read
    flags: -R --recursive --server-side
    options:
      -f= --filename=: {value: visible, when: {"*:* =*": {does: unknown}, "*": {}}}
  events: {does: read, flags: -A --all-namespaces=? --for= --types= -w --watch --no-headers=?}
  top: {does: read, flags: -A --all-namespaces=? --containers -l= --selector= --sort-by= --sum --no-headers=?, operands: name...}
  wait: {does: read, flags: --for= --timeout= -l= --selector= --all -A --all-namespaces, operands: name..., words: {"*secret*": {does: secret}}}
  explain: {does: read, flags: --recursive --api-version=, operands: name}
  api-resources api-versions: {does: read, flags: --namespaced=? --api-group= --verbs= --no-headers=?}
  version cluster-info: {does: read, flags: --client=? --short}
  whoami: {does: read, options: {-t --show-token: {does: secret}}}
  auth:
    commands:
      can-i whoami: {does: read, flags: --as= --list -A --all-namespaces=? -q --quiet, operands: text...}
  config:
    commands:
      current-context get-contexts get-clusters get-users: {does: read, flags: --no-headers=?, operands: name...}
      # Even without --raw it prints what a login plugin is given.
      view: {does: secret, action: reveal, flags: --minify --raw=? --flatten=?}
      use-context set-context: {does: change, flags: --current, operands: name}
  rollout:
    flags: -l= --selector=
    commands:
      status history: {does: read, flags: --revision= --timeout= -w --watch=?, operands: name...}
      restart: {does: change, action: restart, operands: noun name...}
      undo pause resume: {does: change, flags: --to-revision=, operands: name...}
  exec:
    does: read
    flags: -c= --container= -i --stdin -t --tty -q --quiet
    operands: name remote-command
    dashes: true
  scale: {does: change, action: scale, flags: --replicas= --current-replicas= --timeout=, operands: noun name...}
  apply create replace:
    does: change
    flags: -R --recursive --server-side --dry-run=? --wait=? --image= --from= --from-literal=
    options:
      -f= --filename= -k= --kustomize= --from-file= --from-env-file=: {value: read}
      --prune --force: {does: destroy}
    operands: name...
    words:
      token: {does: secret}
  patch edit label annotate set cordon uncordon taint expose autoscale:
    does: change
    flags: -p= --patch= --type= --overwrite -l= --selector= -c= --port= --target-port= --min= --max=
    options:
      --list --resolve: {does: secret}
    operands: name...
    words:
      "secret secrets secret[/.,]* secrets[/.,]*": {does: secret}
  drain: {does: destroy, flags: --force --grace-period= --timeout= --ignore-daemonsets --delete-emptydir-data, operands: name...}
  delete:
    does: destroy
    action: delete
    flags: >
      -l= --selector= --field-selector= --all -A --all-namespaces=? --force --now --grace-period= --wait=? --cascade=?
      --ignore-not-found=? --timeout=
    options:
      -f= --filename= -k= --kustomize=: {value: read}
    operands: noun name...
examples:
  read:
    - "kubectl logs $(kubectl get pods -o name | head -1)"
    - "kubectl get pods -o jsonpath={.items[*].metadata.name}"
    - kubectl -n prod get pods -o wide --sort-by=.status.startTime
    - kubectl describe pod external-secrets-0
    - kubectl logs deploy/web -c app --tail 100 --since=1h -p
    - kubectl get deploy web -o 'jsonpath={.spec.replicas}'
    - kubectl get pods -o=json --no-headers=true
    - kubectl diff -f deploy.yaml
    - kubectl rollout status deploy/web
    - kubectl exec web -c app -- ls /srv
  read secret:
    - "kubectl get cm app -o 'jsonpath={.data.DB_PASSWORD}'"
    - "oc get oauthaccesstokens"
    - kubectl get Secrets.v1. -A
    - kubectl get pods,secret -oyaml
    - kubectl get pod/web secret/db -o json
    - kubectl exec web -- env
  secret: [kubectl config view --raw]
  change: [kubectl rollout restart deploy/web, kubectl scale deploy web --replicas=3]
  destroy: [kubectl delete pod web]
  read unknown:
    - kubectl get --raw /api/v1/nodes/a/proxy/run
    - kubectl get pods --server=https://example.com
    - kubectl get pods -o go-template-file=.env
    - kubectl get $KIND
    - kubectl exec web echo -- rm -r /srv
    - kubectl cluster-info dump
  read secret unknown: [kubectl get -f secret.yaml -o yaml]
  destroy unknown: ["kubectl --as admin delete pod web"]
