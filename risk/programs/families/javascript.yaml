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
    --test: {does: check (Runs the project's tests), operands: text, stdin: text}
  examples: |
    low: node -v
    high: node -e "fs.rmSync('data', {recursive: true})"
npm:
  does: install
  flags: -g -s --global --silent --json --workspaces --if-present
  values: --prefix --workspace -w
  traits: helpful
  instead:
    -v: read
  commands: &package_manager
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
    install|i|ci:
      does: install_declared
      flags: >
        -D -P --frozen-lockfile --no-frozen-lockfile --immutable --ignore-scripts --prefer-offline --no-audit --no-fund
        --legacy-peer-deps --lockfile-only --package-lock-only --production --prod --pure-lockfile --check-files
      values: --omit --include --loglevel --reporter
    add|remove|rm|uninstall|update|upgrade|up|link|prune|dedupe|rebuild: install
    exec|dlx|x: &package
      does: activate (Runs a package, downloading it if need be)
      flags: -y -q --yes --no --no-install --bun
      takes: {-c --call: shell, -p --package: package}
      operands: command
      reader: npm_package
    cache|store: change
    run|run-script *: &script
      does: run (`{name}` runs a script of the project)
      traits: guess named_task
      reader: package_script
    run|run-script: {does: read, when: {"*": run}}
    workspace * run *: *script
    workspace * *: *script
    t: check (`{name}` runs a script of the project)
    "*": *script
  examples: |
    low: npm ls --depth=0
    medium: npm audit fix
    high: npm run deploy
pnpm yarn:
  does: install_declared
  flags: >
    -g -s -r -w --global --silent --json --recursive --workspace-root --parallel --stream --if-present --no-bail
    --frozen-lockfile --immutable
  values: --prefix --filter -F --cwd -C --dir --reporter --workspace-concurrency
  traits: helpful
  instead:
    -v: read
  commands: *package_manager
  examples: |
    medium: pnpm --filter web run build
    high: yarn publish
    high: pnpm prisma migrate reset
npx bunx pnpx:
  like: *package
  examples: |
    medium: npx tsc --noEmit
    high: npx prisma migrate reset --force
bun:
  does: run (`{name}` runs the project's code)
  flags: -b --bun --silent --watch --hot
  values: --filter -F --cwd
  takes: {-e --eval -p --print: code}
  operands: text
  traits: guess
  commands:
    pm ls: read
    repl: run
    outdated|why|info: read
    install|i|ci: {does: install_declared, flags: --frozen-lockfile --ignore-scripts --production --no-save}
    add|remove|update|link: install
    x: *package
    test: {does: check (Runs the project's tests), traits: local}
    build: build
    run *[./]*: run
    "*[./]*": run
    run *: *script
    "*": *script
  examples: |
    low: bun pm ls
    high: bun publish
    medium: bun scripts/report.ts
nx:
  does: run (`{name}` runs the project's tasks)
  flags: run run-many affected
  values: -p -c --projects --base --head --exclude
  takes: {-t --target --targets: task}
  operands: task
  traits: guess
  commands:
    test|lint|build|typecheck|e2e: {does: run, traits: named_task}
  examples: |
    medium: nx test web
    high: nx run web:deploy
turbo lerna gulp grunt:
  does: run (`{name}` runs the project's tasks)
  flags: run
  values: -F --filter --scope --concurrency --output-logs
  operands: task
  traits: guess
  examples: |
    medium: turbo run lint test --filter web
    high: lerna publish
playwright vite next nuxt nuxi astro ng parcel:
  does: run (`{name}` runs the project's code or plugins)
  takes: {--output: output}
  operands: task text
  traits: guess
  examples: |
    medium: playwright test login
    high: ng deploy
cypress:
  does: run
  operands: text
  commands:
    run: check (Runs the project's tests)
  examples: |
    medium: cypress run
deno:
  does: run (`{name}` runs the project's code or plugins)
  operands: text
  traits: guess
  stdin: prompt
  commands:
    test|lint|fmt|check|bench: check
    task *: {does: run, traits: named_task}
  instead:
    repl: {stdin: prompt}
    "*": {stdin: text}
  examples: |
    medium: deno test
    high: deno
tsc tsgo:
  does: build (Compiles the project and writes the result)
  flags: >
    --pretty --strict --skipLibCheck --listFiles --listFilesOnly --explainFiles --traceResolution --diagnostics
    --noUnusedLocals --noUnusedParameters --noImplicitAny --esModuleInterop --allowJs --checkJs
  values: -p --project --target --module --moduleResolution --lib --jsx --types
  instead:
    -b --build --incremental: build (Compiles the project and writes the result)
    --noEmit --showConfig -v: {does: read, when: {"false": build}}
  examples: |
    low: tsc --noEmit
prettier:
  does: check (`{name}` runs the project's code or plugins)
  in_place: -w --write
  operands: read
  examples: |
    medium: prettier --write src
cross-env:
  does: read
  operands: command
  examples: |
    high: cross-env NODE_ENV=production jest
