# --endpoint-url and --debug are left out: one sends signed requests elsewhere, the other prints them.
flags: >
  --profile= --region= --output= --no-cli-pager --no-cli-auto-prompt --no-paginate --color= --max-items= --page-size=
  --recursive --human-readable --summarize --follow --start-from-head --descending --all --all-regions
options:
  --query=: {when: {"*passwordlast*": {}, "*password* *.environment*": {does: secret}, "*": {}}}
  ? >
    --max-results= --limit= --filter= --filters= --name= --names= --id= --instance-id= --instance-ids= --group-ids= --group-names= --vpc-ids= --subnet-ids= --volume-ids=
    --image-ids= --snapshot-ids= --owners= --owner-ids= --cluster= --clusters= --cluster-name= --nodegroup-name= --service=
    --services= --service-name= --tasks= --task-definition= --desired-status= --function-name= --stack-name= --stack-status-filter=
    --db-instance-identifier= --db-cluster-identifier= --table-name= --bucket= --prefix= --key= --path= --repository-name=
    --log-group-name= --log-group-name-prefix= --log-stream-name= --log-stream-names= --filter-pattern= --order-by= --since=
    --format= --start-time= --end-time= --query-id= --query-string= --namespace= --metric-name= --dimensions= --period=
    --statistics= --alarm-names= --state-value= --role-name= --user-name= --group-name= --policy-arn= --policy-name= --version-id=
    --target-group-arn= --load-balancer-arn= --auto-scaling-group-name= --auto-scaling-group-names= --hosted-zone-id=
    --queue-url= --attribute-names= --topic-arn= --certificate-arn= --secret-id= --key-id= --lookup-attributes= --time-period=
    --granularity= --metrics= --group-by= --starting-token= --next-token= --instance-types= --family= --duration= --delimiter=
    --path-prefix= --state-machine-arn= --execution-arn= --status-filter= --stream-name= --pipeline-name= --rule= --scope=
    --cache-cluster-id= --replication-group-id= --network-interface-ids= --route-table-ids= --load-balancer-arns= --source-type=
    --source-identifier= --resource-arn= --resource-id= --launch-type= --status= --max-keys= --container-instances=
  : when: &values
      file://* fileb://*: {does: secret} # an error prints the file
      http://* https://*: {does: unknown} # version 1 fetches it
      "*": {}
commands:
  ? >
    ec2 ecs eks ecr rds elasticache elb elbv2 autoscaling cloudwatch logs cloudtrail cloudformation iam sts route53 acm
    sqs sns dynamodb lambda s3api ssm secretsmanager kms organizations efs ce kinesis stepfunctions route53domains service-quotas
  : commands:
      # These print credentials, user data or an environment.
      ? >
        describe-instance-attribute describe-launch-template-versions describe-launch-configurations describe-vpn-connections
        describe-spot-* describe-fleets describe-verified-access-* describe-task-definition describe-listeners describe-rules
        list-functions list-versions-by-function get-function get-function-configuration
        get-parameter get-parameters get-parameters-by-path get-parameter-history
        *secret-value get-*password* get-*token get-login assume-role* decrypt generate-data-key* generate-db-auth-token
      : {does: secret, action: reveal, flags: --with-decryption --attribute= --role-arn= --role-session-name=, operands: name...}
      describe-* list-* head-bucket head-object get-caller-identity: &read
        does: read
        operands: name...
        words: *values
      tail get-log-events filter-log-events get-query-results get-metric-statistics get-metric-data lookup-events: *read
      get-role get-user get-group get-policy get-policy-version get-role-policy get-account-summary get-cost-and-usage: *read
      get-hosted-zone get-queue-url get-queue-attributes get-topic-attributes get-bucket-* get-public-access-block: *read
      create-access-key create-login-profile create-key-pair: {does: change secret, action: create, operands: name...}
      delete-* terminate-* deregister-* purge-* batch-delete-* release-*: {does: destroy, flags: --force, operands: name...}
      start-instances stop-* reboot-* create-* put-* update-* modify-* set-* attach-* detach-* tag-* untag-*:
        {does: change, flags: --force-new-deployment --desired-count= --desired-capacity=, operands: name...}
  # Their other lists and descriptions may hold keys, headers or an environment.
  cloudfront events codepipeline apigateway cognito-idp:
    commands:
      list-invalidations list-rules list-pipelines list-pipeline-executions get-pipeline-state get-rest-apis list-user-pools: *read
      get-api-key get-api-keys describe-user-pool-client: {does: secret, flags: --include-value --include-values}
  s3:
    commands:
      ls: {does: read, operands: name...}
      rm rb: {does: destroy, action: delete, flags: --force --include= --exclude=, operands: name}
      presign: {does: secret, action: reveal, flags: --expires-in=, operands: name}
  configure:
    commands:
      list list-profiles: {does: read}
      get export-credentials: {does: secret, action: reveal, operands: name, words: {region output: {instead: read}}}
examples:
  read:
    - aws sts get-caller-identity
    - aws --region eu-west-1 ec2 describe-instances --instance-ids i-1 i-2 --query 'Reservations[].Instances[].State'
    - aws logs tail /app/web --since 1h
    - aws s3 ls s3://backups --recursive
  secret:
    - "aws ssm get-parameter --name db"
    - aws secretsmanager get-secret-value --secret-id db
    - aws ecr get-login-password
    - aws sts get-session-token
    - aws eks get-token --cluster-name prod
    - aws configure get aws_secret_access_key
  read secret: ["aws ec2 describe-vpcs --filters file://.env", "aws ecs describe-tasks --query 'tasks[].overrides.containerOverrides[].environment'"]
  change: [aws ec2 reboot-instances --instance-ids i-1]
  destroy: [aws ec2 terminate-instances --instance-ids i-1, "aws s3 rm s3://backups/a"]
  unknown: [aws s3api get-object --bucket a --key b out]
  read unknown: ["aws s3 ls --endpoint-url https://example.com"]
  destroy unknown: ["aws redshift delete-cluster", "aws s3 sync . s3://backups --delete"]
  secret unknown: ["aws sso get-role-credentials"]
