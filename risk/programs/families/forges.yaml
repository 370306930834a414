# Code hosts.
gh glab:
  flags: any
  values: -R --repo
  traits: helpful
  when:
    --web: run (Opens a browser)
  commands:
    api:
      does: read
      flags: -i --include --paginate --slurp --silent
      values: >
        -X -f -F -q -t -H --method --field --raw-field --jq --template --header --input --cache --hostname --preview
      reader: gh_api
    auth status: {does: read, when: {-t --show-token: secret}}
    auth token: secret
    config get *token*: secret
    status|search|version: read
    pr|mr|issue|repo|run|workflow|release|gist|project|ruleset|ci list|ls|view|status|diff|checks|watch: read
    ci trace|get|lint: read
    ruleset check: read
    project item-list|field-list: read
    repo deploy-key|autolink|gitignore|license list|view: read
    secret|variable|ssh-key|gpg-key|label|cache|org|extension|alias|config|codespace list|get: read
    pr|mr checkout: {does: local_git (Switches to the branch of a pull request), when: {-f --force: rewrite}}
    pr|mr merge:
      does: change (Merges a pull request)
      when: {--admin: rewrite (Merges past the branch's protections)}
    release create|upload: deploy (Publishes a release)
    workflow run: {does: run (Starts a workflow), traits: guess live}
    repo edit: {does: change, when: {--visibility: permit (Changes who can see the repository)}}
    repo deploy-key add|delete: permit
    ssh-key add|delete: permit
    cache|label delete: remove
    "* create|edit|close|reopen|comment|review|checkout|ready|clone|fork|set|rerun|cancel|download": change
  examples: |
    low: gh -R acme/shop run view 42 --log-failed
    low: gh api repos/acme/shop/pulls --jq '.[].title'
    medium: gh pr create --title 'Delete old flags' --body list
    medium: gh api repos/acme/shop/issues -f title=Bug
    high: gh repo delete acme/shop --yes
