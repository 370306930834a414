# JavaScript and its tools.
node nodejs tsx ts-node:
  does: read
  values: -r --require --import
  takes: {-e --eval -p --print: code}
  pattern: -e --eval -p --print
  operands: script text
  stdin: code
  when:
    -r --require --import: run
    -i --interactive: prompt
    --import=*:* --require=*:*: launch
  instead:
    -v: {does: read, stdin: text}
    -c --check: {operands: read, stdin: text}
  examples: |
    low: node -v
    high: node -e "fs.rmSync('data', {recursive: true})"
npm pnpm yarn:
  does: install
  flags: -g -s -r --global --silent --json --recursive
  values: --prefix --workspace --filter -F --cwd -C --dir
  instead:
    -v: read
  commands:
    ls|list|ll|view|info|show|outdated|why|explain|search|root|prefix|bin|whoami|ping|fund|licenses|help:
      does: read
      flags: -a -l -p -P -D --parseable --prod --production --dev --workspaces --link --package-lock-only --unicode
      values: --depth --omit --pattern -w --registry --include --location
    audit:
      does: read
      flags: --production --prod
      values: --audit-level --omit --level
      when: {fix --fix: install}
    config|pkg get|list|ls: {does: read, when: {"*auth* *token* *password*": secret}}
    dist-tag|owner ls: read
    workspaces|cache|store list|info|ls|dir|path|status: read
    global list|dir|bin: read
    query|diff|versions: read
    owner|access|team|org add|rm|grant|revoke|set: permit
    token: secret
    publish|unpublish|deprecate|dist-tag:
      does: deploy (`{name}` changes a published package)
      instead: {--dry-run: run}
    install|i|ci|add|remove|rm|uninstall|update|upgrade|up|link|prune|dedupe|rebuild: install
    exec|dlx|x: {does: run, operands: command, takes: {-c --call: shell}}
    cache|store: change
    run|run-script *:
      does: run (`{name}` runs a script of the project)
      traits: guess
    run|run-script: {does: read, when: {"*": run}}
    test|t|start|build|dev|lint: run (`{name}` runs a script of the project)
  examples: |
    low: npm ls --depth=0
    medium: npm audit fix
    medium: pnpm --filter web run build
    high: npm run deploy
    high: yarn publish
npx bunx pnpx:
  does: run (Runs a package, downloading it if need be)
  values: -p --package
  takes: {-c --call: shell}
  operands: command
  examples: |
    medium: npx tsc --noEmit
    high: npx prisma migrate reset --force
bun:
  does: run (`{name}` runs the project's code)
  operands: text
  traits: guess
  commands:
    pm ls: read
    repl: run
    outdated: read
    add|install|remove|update: install
    x: {does: run, operands: command}
  examples: |
    low: bun pm ls
    high: bun publish
jest vitest mocha playwright cypress eslint webpack vite next nuxt astro turbo nx gulp grunt lerna ng:
  does: run (`{name}` runs the project's code or plugins)
  traits: guess
  examples: |
    medium: vitest run
    high: lerna publish
deno:
  does: run (`{name}` runs the project's code or plugins)
  traits: guess
  stdin: prompt
  instead:
    repl: {stdin: prompt}
    "*": {stdin: text}
  examples: |
    medium: deno test
    high: deno
tsc:
  does: change (Compiles the project and writes the result)
  flags: --pretty --strict --skipLibCheck
  values: -p --project
  instead:
    --noEmit --showConfig -v: {does: read, when: {"false": change}}
  examples: |
    low: tsc --noEmit
prettier:
  does: run (`{name}` runs the project's code or plugins)
  in_place: -w --write
  operands: read
  examples: |
    medium: prettier --write src
