# What the words of a subcommand, a task or a script's name say. A reading verb makes a command low only in a
# program with the `verbs` or `groups` trait; everywhere else these words can only raise the risk.
verbs:
  read: >
    list ls get describe show view status info logs log tail inspect search history whoami version help diff
    top stats exists wait watch ping print retrieve count explain
  destroy: >
    delete del destroy drop purge wipe erase terminate truncate flush flushall prune nuke teardown obliterate
    rm rmr rb remove decommission expire forget reset restore shred
  deploy: deploy redeploy publish unpublish promote rollback failover switchover ship provision
  pay: pay payout refund charge purchase buy withdraw
  change: >
    create add new init put set unset update upgrade downgrade edit patch modify replace apply attach detach
    assign unassign grant revoke enable disable start stop restart reboot resume suspend pause cancel abort kill
    run exec execute invoke trigger submit send call ssh scp connect login logout cp copy mv move rename sync
    import export upload download push pull clone fork install uninstall scale resize rotate renew generate
    regenerate register deregister link unlink merge close reopen approve reject lock unlock migrate up down
    rerun retry activate deactivate deallocate reimage swap use switch open write save load tag untag invite
    change associate disassociate authorize bind unbind simulate transfer release clear drain evict seed
    post cordon uncordon alias proxy tunnel build dump shell console enter

nouns:
  backups: backup backups snapshot snapshots recovery
  permissions: >
    iam rbac acl acls role roles rolebinding permission permissions grant grants sudoers collaborator
    collaborators member members membership privilege privileges entitlement superuser
  # Listing these shows only their names.
  secrets: secret secrets password passwords token tokens kubeconfig
  # Even a list of these shows their values.
  revealing: key keys credential credentials creds appsettings env vars variable variables connection

# Variables that may be exported, or set in front of a command, without changing which code it runs.
harmless_variables: >
  LANG LANGUAGE LC_* TZ TERM COLUMNS LINES NO_COLOR FORCE_COLOR CLICOLOR* COLORTERM CI DEBUG VERBOSE LOG_LEVEL
  TIME_STYLE BLOCK_SIZE GREP_COLORS LS_COLORS NODE_ENV RAILS_ENV RACK_ENV APP_ENV FLASK_ENV MIX_ENV ENV PORT
  PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONIOENCODING PYTHONUTF8 RUST_LOG RUST_BACKTRACE
  CARGO_TERM_COLOR CGO_ENABLED GOOS GOARCH DEBIAN_FRONTEND GIT_OPTIONAL_LOCKS GIT_TERMINAL_PROMPT AWS_PROFILE
  AWS_REGION AWS_DEFAULT_REGION AWS_DEFAULT_OUTPUT CLOUDSDK_CORE_PROJECT GH_REPO TF_LOG TF_WORKSPACE
  TF_IN_AUTOMATION PGHOST PGPORT PGUSER PGDATABASE PGPASSWORD PGSSLMODE PGCONNECT_TIMEOUT MYSQL_PWD REDISCLI_AUTH
  PGAPPNAME PGTZ MANWIDTH TIMEFORMAT BAT_THEME CLOUDSDK_COMPUTE_* CLOUDSDK_ACTIVE_CONFIG_NAME AZURE_CORE_OUTPUT
  DOCKER_CONTEXT COMPOSE_PROFILES HELM_NAMESPACE GH_NO_UPDATE_NOTIFIER DOCKER_BUILDKIT COMPOSE_PROJECT_NAME
  HOMEBREW_NO_* SYSTEMD_COLORS NAMESPACE NS REGION KUBECONFIG
# Variables that steer the shell, or that are usually exported already, so that merely setting one matters.
steering_variables: >
  *PATH IFS HOME ENV BASH* SHELL* PS[0-4] PROMPT_COMMAND GLOBIGNORE EXECIGNORE POSIXLY_CORRECT LD_* DYLD_*
  *PAGER EDITOR VISUAL BROWSER LESS* GIT_* SSH_* PYTHON* NODE_* PERL* RUBY* *_PROXY *_proxy *_OPTIONS *CONFIG*
  DOCKER_* XDG_* SAYSO_* HIST* PWD OLDPWD TMPDIR path

# Options that take a program, in whichever command they turn up without being listed.
launching_options: >
  --exec --*-exec --command --*-command --cmd --*-cmd --*-cmd-path --program --*-program --*pager --editor --*-shell
  --*-executable --*-binary --*-bin --*-helper --*-wrapper --plugin --plugin-dir --hooks-dir --conmon --cni-path
  --storage-opt --podman-path --post-renderer --node-options --rsh --flags-file
# Subcommands that open a prompt, unless they are given a command.
prompting_subcommands: shell console repl ssh tinker dbconsole start-session interactive
# What a script may do besides the test or the build that it is named for. `a+b` needs both words.
side_effects: >
  migrate seed push upload install uninstall kill and+release clean+db clear+db clean+database clear+database
  clean+tables clear+tables drop wipe purge nuke destroy truncate delete erase flush reset teardown deploy publish
  format+disk format+drive
# A task that has one of these words in its name is a check or a build, unless it has a side effect or another verb.
check_tasks: >
  test tests spec specs unit unittest e2e integration coverage cov bench benchmark check checks lint linter linters
  linting fmt format formatting typecheck typechecks typing tsc vet verify validate analyze analyse clippy
  eslint prettier biome stylelint markdownlint ruff mypy pyright flake8 pylint pytest jest vitest mocha rspec rubocop
  phpunit phpstan psalm pint credo dialyzer spotless ktlint detekt checkstyle shellcheck knip codespell spellcheck
  doctest precommit pre-commit py
build_tasks: build compile assemble jar classes codegen typegen
# These say too little beside another word, as in `docs:serve` and `ci:notify`.
lone_tasks: help spotlessApply all package bundle docs doc ci static style types
task_verbs: build run generate write

# Options by which a check or a build does more than that.
outward_options: --deploy* --publish* --push* --upload* --drop* --wipe* --purge* --destroy* --live --env-file*
# Options by which an install reaches past the project.
global_options: -g --global* --location* --system --user --break-system-packages
# Folders and files that hold only what a build or a check makes. In lower case.
output_folders: >
  dist dist[-_.]* *[-_]dist build build[-_.]* *[-_]build .build out out[-_.]* *[-_]out output outputs .output target bin
  obj _site site coverage* .coverage* htmlcov *report *reports *results artifacts generated gen tmp .tmp temp
  .cache .*_cache .next .nuxt .svelte-kit storybook-static
# What else a test or build script may delete, since tools make it again. In lower case.
made_files: >
  __pycache__ *.py[co] *.py[[]*] *.egg-info *.egg *.eggs .tox .nox .venv venv .hypothesis .nyc_output node_modules
  .turbo .parcel-cache _build *.tsbuildinfo *.o *.a *.so *.lo *.la *.obj *.class *.gcda *.gcno *.prof *.out *.log
  *.tmp *.map *.d.ts *~ junit*.xml
# Files that say what an install fetches, or from where. In lower case.
manifests: >
  *requirements* constraints*.txt pyproject.toml setup.py setup.cfg pipfile uv.toml pip.conf pixi.toml *.lock *.lockb
  package.json *-lock.json *-lock.yaml npm-shrinkwrap.json pnpm-workspace.yaml .pnpmfile.cjs .yarnrc bunfig.toml
  go.mod go.work cargo.toml gemfile *.gemspec composer.json mix.exs pubspec.yaml *.??proj *.props nuget.config
  dotnet-tools.json *mise.toml .tool-versions

# The packages of checks and builds. Running one with npx or uvx is not counted as adding a package.
npm_tools: >
  jest vitest mocha ava tap c8 nyc playwright @playwright/test cypress eslint prettier biome @biomejs/biome oxlint
  stylelint markdownlint markdownlint-cli markdownlint-cli2 cspell knip depcheck madge publint commitlint tsc
  typescript vue-tsc svelte-check tsgo webpack vite rollup esbuild tsup tsdown parcel swc tailwindcss postcss next
  nuxt nuxi astro ng turbo nx lerna gulp grunt prisma tsx ts-node cross-env pyright dprint lint-staged
python_tools: >
  pytest pytest-cov pytest-asyncio pytest-mock pytest-xdist pytest-timeout pytest-django coverage tox tox-uv nox ruff
  black isort mypy pyright basedpyright ty pyrefly pylint flake8 pyflakes pycodestyle pydocstyle bandit vulture
  codespell yamllint pre-commit prek mkdocs sphinx sphinx-build build rumdl zizmor ansible-lint sqlfluff djlint
# Other programs of which a project keeps its own copy, in `.venv/bin`, `vendor/bin` or `bin`.
other_tools: >
  python python3 python3.? python3.?? pip pip3 uv rspec rubocop standardrb brakeman rake bundle phpunit pest phpstan
  psalm pint phpcs phpcbf php-cs-fixer golangci-lint

# Variables that are part of the project's environment if they name only its own folders.
project_path_variables: >
  PYTHONPATH MYPYPATH NODE_PATH VIRTUAL_ENV UV_PROJECT_ENVIRONMENT UV_CACHE_DIR GOCACHE GOMODCACHE GOTMPDIR
  CARGO_TARGET_DIR GRADLE_USER_HOME BUNDLE_GEMFILE COVERAGE_FILE PYTHONPYCACHEPREFIX GOLANGCI_LINT_CACHE
# Settings that only tune a check or a build, as regular expressions.
project_settings:
  - NODE_OPTIONS=( ?--(max[-_]old[-_]space[-_]size=\d+|experimental-vm-modules|no-warnings|enable-source-maps))+
  - RUST(DOC)?FLAGS=( ?-[ADW] ?[\w:-]+)+
  - GOFLAGS=( ?-(mod|count|tags|buildvcs)=[\w,]+)+
  - (GOCACHE|GOMODCACHE|GOLANGCI_LINT_CACHE|UV_CACHE_DIR|CARGO_TARGET_DIR|PYTHONPYCACHEPREFIX)=/tmp/\w[\w/-]*
  - DJANGO_SETTINGS_MODULE=[\w.]*(test|testing|dev|development|local)(_settings)?
  - (GOMAXPROCS|RUST_TEST_THREADS|CARGO_BUILD_JOBS|CARGO_INCREMENTAL|OMP_NUM_THREADS|NODE_NO_WARNINGS)=\d+
  - (NEXT_TELEMETRY_DISABLED|DO_NOT_TRACK|UV_NO_SYNC|UV_FROZEN|UV_OFFLINE|PYTEST_DISABLE_PLUGIN_AUTOLOAD)=\w+
  - (GOWORK=off|GO111MODULE=on|GOTOOLCHAIN=local|MPLBACKEND=[Aa]gg|QT_QPA_PLATFORM=offscreen)

# In an unknown command, what follows one of these is a name or a choice, and not what the command does.
naming_verbs: >
  add new create open init capture send start close check validate lint test attach switch use comment install
  completion completions hook activate env setup generate
# Programs whose names are also everyday subcommands. As another program's argument, they are taken for words.
ordinary_words: init install link route mount script cap salt at batch service enable rename patch split code

# Settings that name no command to run. In lower case.
harmless_git_settings: >
  user.* color.* advice.* init.defaultbranch pull.rebase pull.ff push.default push.autosetupremote fetch.prune
  core.quotepath* core.autocrlf* core.filemode* core.ignorecase* core.pager=cat core.pager= log.date* log.decorate*
  diff.renames* diff.algorithm* rebase.* commit.gpgsign* branch.* merge.conflictstyle diff.noprefix*
  diff.mnemonicprefix* diff.context* diff.colormoved* core.abbrev* core.pager=less log.showsignature=false status.*
  blame.date* grep.* column.*
harmless_ssh_options: >
  batchmode* connecttimeout* connectionattempts* stricthostkeychecking* serveralive* loglevel* identitiesonly*
  identityfile* port[=?][0-9]* user=* passwordauthentication* preferredauthentications* proxyjump* compression*
  userknownhostsfile=/dev/null controlmaster=no controlpath=none preferredauth* pubkeyauthentication* tcpkeepalive*
  requesttty* addressfamily* forwardagent=no

mongo_methods:
  read: >
    find findOne count countDocuments estimatedDocumentCount distinct aggregate sort limit skip pretty toArray
    explain stats getIndexes getCollection getCollectionNames getSiblingDB getName serverStatus currentOp version
    status hello isMaster listCollections print printjson stringify ObjectId ISODate Date projection hint batchSize
    maxTimeMS collation readPref itcount size hasNext next dataSize storageSize totalSize totalIndexSize
    getCollectionInfos hostInfo serverBuildInfo getReplicationInfo printReplicationInfo
    printSecondaryReplicationInfo getProfilingStatus getShardDistribution conf NumberLong NumberInt NumberDecimal
    UUID
  destroy: drop dropDatabase deleteMany remove updateMany shutdownServer
  permit: createUser updateUser dropUser grantRolesToUser revokeRolesFromUser createRole

# Long options that only choose what is shown and how. They are harmless in any command that reads.
presentation_options: >
  --json --yaml --csv --table --plain --raw-output --pretty --format --color --no-color --colour --no-ansi --ansi
  --no-pager --no-headers --no-header --no-trunc --verbose --quiet --silent --no-progress --long --short --wide
  --details --summary --human-readable --bytes --numeric --utc --timestamps --tree --depth --limit --max-results
  --count --sort --sort-by --reverse --since --until --tail --lines --follow --all --failed --pending --outdated
  --installed --strict --no-interaction --non-interactive --offline --noheadings --no-heading --no-legend
  --no-truncate --output-format --fields --columns --per-page --page-size --max-items --max-depth --order
  --order-by --group-by --detailed --brief --terse --compact --full --extended --verbosity --parseable --porcelain
  --names-only --show-all --null --no-colors --no-colour --timestamp --no-warnings --latest --status --state --total
