# Hosting platforms and other services. Most subcommands are judged by their verbs.
heroku:
  flags: any
  values: -a -r --app --remote
  traits: verbs live
  commands:
    ps|apps|releases|addons|domains|pg|pg:backups|access|pipelines|maintenance|buildpacks|features|regions|stack:
      {does: read, when: {"*": change}}
    releases:output|pg:ps|pg:locks|pg:outliers|pg:diagnose|certs|drains|spaces|teams:
      {does: read, when: {"*": change}}
    config|config:get|pg:credentials*|auth:token|redis:credentials: secret
    access:*: permit
    run: {does: run (Runs a command on the live app), operands: line}
    pg:psql: {does: read, takes: {-c --command: sql, -f --file: script}, stdin: sql, dialect: postgres}
    container:release: deploy
  examples: |
    low: heroku logs --tail -a shop
    medium: heroku config -a shop
    high: heroku pg:reset DATABASE -a shop
    forbidden: heroku pg:backups:delete b101 -a shop
fly flyctl:
  flags: any
  values: -a -c --app --config
  traits: verbs live
  commands:
    releases: {does: read, when: {"*": deploy}}
    scale show: read
    launch: deploy
    ssh console: {does: send, takes: {-C --command: shell}}
    auth token: secret
    sftp: send
  examples: |
    low: fly status -a shop
    high: fly volumes destroy vol_1
vercel vc:
  does: deploy (Deploys the project)
  flags: any
  values: --scope --token
  traits: verbs live
  commands:
    env ls|list: read
    env pull: secret
    dev|build: run
  examples: |
    low: vercel ls
    high: vercel --prod
netlify railway render firebase wrangler supabase amplify eb cf dokku neonctl pscale turso atlas:
  flags: any
  values: --project --env --service
  traits: verbs live
  commands:
    up|push: deploy
    down: destroy
    db push: deploy
    variables|vars: secret
    run: {does: run, operands: command}
    d1 execute: {does: change, takes: {--command: sql}, dialect: sqlite}
    db diff: run
    r2 object get: change (Downloads into a file)
  examples: |
    low: railway status
    high: railway up
    high: supabase db reset
    high: firebase deploy --only hosting
stripe:
  flags: any
  traits: verbs live
  commands:
    "* retrieve": read
    refunds|payouts|transfers|charges|payment_intents create|capture|confirm: pay
    config: secret
  examples: |
    low: stripe customers list --limit 3
    high: stripe refunds create --charge ch_1
