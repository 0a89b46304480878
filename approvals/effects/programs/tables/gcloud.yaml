# A group is a noun. A word that is a verb anywhere, as in "scheduler jobs run", must not be one.
flags: >
  --project= --region= --zone= --zones= --location= --filter= --limit= --sort-by= --page-size= -q --quiet
  --cluster= --instance= --service= --platform= --secret= --iam-account= --freshness= --order=
options:
  --format=: {when: {"*password* *masterauth* *clientkey* *clientsecret*": {does: secret}, "*": {}}}
groups: alpha beta
commands:
  redis spanner compute container sql iam projects organizations services dns pubsub artifacts secrets storage logging monitoring:
    groups: >
      instances instance-groups managed disks snapshots images networks subnets firewall-rules addresses routes routers zones
      regions machine-types backend-services forwarding-rules health-checks url-maps ssl-certificates operations clusters
      node-pools databases backups users service-accounts roles managed-zones record-sets topics subscriptions repositories
      docker versions buckets objects logs sinks metrics dashboards policies api-keys
    commands:
      list ls describe read get-iam-policy get-health list-instances get-serial-port-output: {does: read, flags: --enabled --available -l -r, operands: name...}
      keys:
        commands:
          list: {does: read}
          create: {does: change secret, operands: name}
      access get-key-string generate-login-token: {does: secret, action: reveal, operands: name...}
      delete destroy rm: &delete {does: destroy, action: delete, operands: name...}
      start: {does: change, action: start, operands: name...}
      stop: {does: change, action: stop, operands: name...}
      restart reset: {does: change, action: restart, operands: name...}
      create update resize enable disable get-credentials: {does: change, flags: --size= --num-nodes=, operands: name...}
  # A description of these holds their environment.
  run functions builds app:
    groups: versions services revisions jobs executions logs
    commands:
      list read: {does: read, options: {--format=: {does: secret}}, operands: name...}
      describe: {does: secret, action: reveal, operands: name...}
      delete: *delete
  config:
    groups: configurations
    commands:
      list get get-value: {does: read, operands: name..., words: {"*password* *token*": {does: secret}}}
      set unset activate: {does: change, operands: name...}
      config-helper: {does: secret, action: reveal}
  auth:
    groups: application-default
    commands:
      list: {does: read}
      print-* describe: {does: secret, action: reveal, operands: name...}
  version: {does: read}
examples:
  read:
    - gcloud compute instances list --project shop --format=json
    - gcloud logging read 'severity>=ERROR' --limit 20 --freshness 1h
    - gcloud config get-value project
    - gcloud run services list
  secret:
    - gcloud auth print-access-token
    - gcloud auth application-default print-access-token
    - gcloud secrets versions access latest --secret db
  change: [gcloud container clusters get-credentials prod]
  destroy: [gcloud compute instances delete list]
  unknown: [gcloud scheduler jobs run list, gcloud compute ssh list]
  read unknown: [gcloud projects list --log-http]
  read secret: ["gcloud container clusters describe prod --format='value(masterAuth)'"]
