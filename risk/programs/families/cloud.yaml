# Cloud providers. Most subcommands are judged by their verbs; these are the exceptions.
aws:
  flags: any --no-cli-pager --no-paginate --debug --no-sign-request --no-verify-ssl
  values: --profile --region --output --query --endpoint-url --color --cli-read-timeout
  traits: groups live
  commands:
    s3 ls: read
    s3 rm:
      does: destroy
      operands: delete
      recursive: --recursive
      values: --exclude --include
      instead: {--dryrun: {does: read, operands: text}}
    s3 rb: {does: destroy, operands: wipe}
    s3 cp|sync|mv:
      does: send (Copies files to or from S3)
      values: --exclude --include --acl
      operands: read... into
      when:
        --acl=public* --grants: permit (Opens the files to other people)
      instead:
        --dryrun: {does: read, operands: text}
        --delete:
          does: wipe (Deletes everything at the destination that the source lacks)
          operands: read... wipe
    s3 presign: secret
    s3api delete-object*|delete-bucket: {does: destroy, takes: {--bucket --key: delete}}
    "* get-object|get-object-torrent|get-job-output|get-media|get-export|get-sdk|get-configuration":
      change (Downloads into a file)
    secretsmanager get-secret-value|batch-get-secret-value: secret
    ssm get-parameter*: {does: read, when: {--with-decryption: secret}}
    configure list|list-profiles: read
    configure get: {does: read, when: {"*key* *token*": secret}}
    lambda get-function|get-function-configuration: &settings
      does: secret (Prints settings that include environment variables)
      instead:
        --query: {does: read, when: {"--query=*[eE]nvironment* --query=*[*@] --query=*tion --query=*ions": secret}}
    ecs describe-task-definition: *settings
    sts get-caller-identity: read
    sts|kms get-*-token|assume-*|decrypt: secret
    configure export-credentials: secret
    "* get-*token*|get-login*|get-password-data|get-*credentials*": secret
    "* get-api-key*|get-*access-details|*-auth-token": secret
    "* describe-*|list-*|get-*|batch-get-*|head-*|lookup-*|search-*|filter-*|simulate-*|validate-*|estimate-*": read
    dynamodb scan|query: read
    logs start-query|tail: read
    route53 test-dns-answer: read
    logs test-metric-filter|start-live-tail: read
    iam|sso-admin|identitystore|organizations *: permit
    "* put-*-acl|*-bucket-policy|*-key-policy|*-resource-policy|*-public-access-block|*-permission|*-grant": permit
    "* *associate-access-policy|*te-access-entry|*-repository-policy|modify-*snapshot-attribute": permit
    "* authorize-security-group-*|revoke-security-group-*|stop-logging": system (Changes what guards the account)
    backup|glacier delete-*: delete_backups
    rds delete-db-instance|delete-db-cluster:
      does: destroy
      when:
        --delete-automated-backups: delete_backups
    rds modify-db-*:
      does: change
      when: {--backup-retention-period=0: delete_backups}
      values: --backup-retention-period
    "* update-function-code|update-service|create-deployment|create-stack|update-stack|execute-change-set": deploy
    "* change-resource-record-sets|schedule-key-deletion|deregister-*|close-account": deploy
    sns publish: send
  examples: |
    low: aws --profile ci iam list-roles
    low: aws logs tail /ecs/web --since 1h
    medium: aws secretsmanager get-secret-value --secret-id shop
    medium: aws s3api get-object --bucket b --key k out.bin
    high: aws dynamodb delete-table --table-name orders
    forbidden: aws ec2 delete-snapshot --snapshot-id snap-1
    forbidden: aws s3 rm s3://shop-backups/ --recursive
gcloud:
  flags: any alpha beta -q --quiet
  values: --project --region --zone --format --account --configuration --verbosity
  traits: groups live helpful
  commands:
    version|info: read
    auth print-*: secret
    auth application-default print-*: secret
    secrets versions access: secret
    logging read: read
    asset search-all-*: read
    builds log: read
    compute instances get-serial-port-output: read
    deploy releases|rollouts|targets|delivery-pipelines list|describe: read
    functions|app logs read: read
    run services|jobs logs read: read
    kms keys list: read
    iam service-accounts keys list: read
    storage cat|du: {does: read, operands: read}
    storage rm: {does: destroy, operands: delete, recursive: -r --recursive}
    compute ssh: {does: send, operands: host text, takes: {--command: shell}}
    compute firewall-rules create|update|delete: system (Changes what guards the network)
    sql users create|delete|set-password: permit
    "... update-traffic|set-traffic": deploy
  examples: |
    low: gcloud run services describe web --region europe-west1
    low: gcloud projects get-iam-policy shop
    high: gcloud --project shop sql instances delete main
    forbidden: gcloud sql backups delete 17 --instance main
    forbidden: gcloud projects add-iam-policy-binding shop --member user:a@example.com --role roles/owner
gsutil:
  flags: -m -q -l -L -r -h -s -a -b -c -d -R
  commands:
    ls|du|stat|version|hash: read
    cat: {does: read, operands: read}
    iam|acl|defacl|lifecycle|versioning get: read
    iam|acl|defacl: permit
    rm|rb: {does: destroy, operands: delete, recursive: -r -R}
    rsync: {does: send, instead: {-d: {does: wipe, operands: read... wipe}}}
    cp|mv: {does: send, operands: read... into}
  examples: |
    low: gsutil ls -l gs://assets
    high: gsutil -m rm -r gs://assets
bq:
  flags: --nouse_legacy_sql --use_legacy_sql --schema --dry_run -j -a -d -p --headless
  values: --project_id --format --location -n --max_rows
  traits: live
  commands:
    ls|show|head: read
    query: {does: read, operands: sql, stdin: sql, dialect: bigquery}
  examples: |
    low: bq query --nouse_legacy_sql 'SELECT 1'
    high: bq rm -r -f shop
az:
  flags: any
  values: -o -g -n --output --query --subscription --resource-group --name
  traits: groups live helpful
  commands:
    version: read
    ad ... create|delete|update|add|remove|reset: permit
    keyvault set-policy|delete-policy: permit
    backup protection disable: {does: change, when: {--delete-backup-data: delete_backups}}
    deployment ... create: deploy
    webapp|functionapp|containerapp ... up|swap|config-zip: deploy
    network nsg rule create|update|delete: system (Changes what guards the network)
    monitor log-analytics|app-insights query: read
    graph query: read
    webapp|functionapp log config: change
    storage blob|container|file|fs|share delete*:
      does: destroy
      takes: {-c -s -n --container-name --source --name: delete}
    deployment group|sub what-if|validate: read
    pipelines build|release|runs list|show: read
    network vpn-connection|private-endpoint-connection list: read
    keyvault key list: read
  examples: |
    low: az vm list -g shop -o table
    medium: az storage account keys list -n shop
    high: az group delete -n shop --yes
    forbidden: az role assignment create --assignee ci --role Owner
doctl oci hcloud linode-cli openstack scw ibmcloud:
  flags: any
  values: --context --profile -o --output
  traits: groups live
  when:
    --file: change (Reads or writes a file)
  commands:
    databases connection: secret
    databases user create|delete|reset: permit
  examples: |
    low: doctl compute droplet list
    high: hcloud server delete web1
