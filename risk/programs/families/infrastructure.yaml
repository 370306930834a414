# Infrastructure as code, and configuration management.
terraform tofu terragrunt:
  flags: -no-color -json
  instead:
    -v -version -help: read
  takes: {-chdir: cwd}
  traits: single_dash live helpful
  commands:
    version|validate|graph: read
    show: {does: read, when: {-json: secret (Prints the state or the plan with its sensitive values)}}
    providers: {does: read, when: {lock mirror: change}}
    output:
      does: read
      when:
        -raw -json *pass* *secret* *token* *key*: secret (Prints outputs, the sensitive ones included)
    state|workspace list|show: read
    state pull: secret (Prints the whole state, secrets included)
    plan:
      does: read
      flags: -destroy -refresh -refresh-only -input -lock -detailed-exitcode -compact-warnings
      values: -var -var-file -target -parallelism -lock-timeout -replace -state
      takes: {-out: write}
    fmt: {does: check, flags: -recursive -diff, instead: {-check: read}}
    "... destroy": destroy (Destroys the infrastructure that this configuration manages)
    "... apply": {does: deploy (Changes real infrastructure), when: {-destroy: destroy}}
    state rm|push|mv|replace-provider: rewrite (Changes the record of what exists)
    workspace delete: destroy
    force-unlock: rewrite (Breaks the lock that keeps two runs apart)
    init|get|import|taint|untaint|refresh|workspace|test|console: change
  examples: |
    low: terraform -chdir=infra plan -var-file=prod.tfvars
    medium: terraform plan -out=next.plan
    high: terragrunt run-all destroy
pulumi:
  flags: --json --diff --non-interactive
  values: -s --stack -C --cwd
  traits: live
  when:
    --show-secrets: secret
  commands:
    preview|whoami|about|version|logs: read
    stack ls|output|history: read
    plugin|org ls: read
    stack|config: {does: read, flags: -i -u --show-ids --show-urns --show-name, when: {"*": change}, traits: guess}
    up|update: deploy
    destroy|down: destroy
  examples: |
    low: pulumi stack ls
    high: pulumi up --yes
cdk cdktf sam serverless sls sst packer kamal:
  values: --profile --stage -s
  traits: live
  commands:
    ls|list|info|logs|validate|diff|version: read
    "... deploy|sync|bootstrap|rollback": deploy
  examples: |
    high: cdk deploy --all
    high: serverless remove --stage dev
tflint tfsec checkov trivy infracost:
  does: run
  examples: |
    medium: tflint --init
ansible:
  does: run (Runs a module on every machine that matches)
  values: -m -i -u -e -l
  takes: {-a --args: shell}
  operands: host
  traits: live
  when:
    -i=*.py -i=*.sh: run (Runs an inventory script)
    -a=*state=absent* --args=*state=absent*: destroy (Removes something from every machine that matches)
  instead:
    --list-hosts: read
  examples: |
    low: ansible web --list-hosts
    high: ansible web -m shell -a 'rm -rf /srv/app'
ansible-playbook:
  does: deploy (Applies {} to real machines)
  values: -i -l -e -t --inventory --limit --tags
  when:
    -i=*.py -i=*.sh --inventory=*.py --inventory=*.sh: run (Runs an inventory script)
  instead:
    --syntax-check --list-tasks --list-hosts --list-tags: read
    --check -C: run
  examples: |
    low: ansible-playbook site.yml --syntax-check
    high: ansible-playbook -i hosts site.yml
ansible-doc:
  does: read
  flags: -l -s --list
  values: -t
  examples: |
    low: ansible-doc --list
ansible-inventory:
  does: read
  flags: --graph -l
  values: -i
  when:
    -i=*.py -i=*.sh: run (Runs an inventory script)
    --list --host --vars: secret (Prints the hosts' variables, with passwords and vaulted values)
  examples: |
    medium: ansible-inventory --list
    low: ansible-inventory -i hosts --graph
cap salt salt-call puppet chef-client knife:
  does: deploy (Changes the configuration of real machines)
  examples: |
    high: salt '*' state.apply
ansible-galaxy:
  traits: verbs
  examples: |
    low: ansible-galaxy collection list
    medium: ansible-galaxy collection install community.general
juju:
  values: -m -c --model --controller
  traits: verbs live helpful
  commands:
    status: {does: read, flags: --relations --integrations --storage, values: --watch}
    debug-log: {does: read, flags: --replay --no-tail, values: -n -i -l --include --level --lines --limit}
    models|controllers|clouds|machines|storage|actions|resources|offers|find|secrets: read
    show-secret|show-unit|show-credential|credentials: secret
    switch: {does: read, when: {"*": change}}
    refresh: deploy
  examples: |
    low: juju status --relations
    medium: juju show-secret db --reveal
    high: juju destroy-model shop
