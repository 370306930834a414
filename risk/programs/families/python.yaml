# Python and its tools.
python pypy py ipython:
  does: read
  flags: -u -B -O -I -E -s -S -q
  values: -W -X
  takes: {-c: code, -m: script}
  pattern: -c -m
  operands: script text
  stdin: code
  reader: python
  when:
    -i: prompt
  instead:
    -V: {does: read, stdin: text}
  examples: |
    low: python3.12 -m pip list
    medium: python -m ls
    medium: python report.py
    high: python -c "import os; os.system('rm -rf build')"
json.tool:
  does: read
  flags: --sort-keys --compact --no-ensure-ascii --json-lines
  values: --indent
  operands: read write
  traits: python_module
  examples: |
    low: python -m json.tool package.json
site platform sysconfig:
  does: read
  flags: --user-site --user-base
  traits: python_module
  examples: |
    low: python -m site --user-site
pipdeptree:
  does: read
  flags: -r -f -a -l --json-tree
  values: -p -d -e --packages --warn
  traits: python_module
  examples: |
    low: pipdeptree -r -p flask
pip:
  flags: -v -q --no-color --disable-pip-version-check
  traits: python_module helpful
  commands:
    list|show|freeze|check|inspect|debug:
      does: read
      flags: >
        -f -o -e -l --files --editable --local --user --not-required --uptodate --exclude-editable -u --pre
        --include-editable --include-injected
      values: --format --exclude --path
    index|cache|config versions|dir|info|list: read
    install: &requirements
      does: install_declared
      flags: -e --editable --no-deps --no-cache-dir --no-build-isolation --require-hashes
      values: -r -c --requirement --constraint --group
    uninstall|download|wheel: {does: install, values: -r -c -i --index-url}
  examples: |
    low: pip list --outdated
    medium: pip install -r requirements.txt
pipx:
  traits: python_module helpful
  commands:
    list: {does: read, flags: --include-injected}
    install|uninstall|upgrade|inject: install
    run: &package
      does: activate (Downloads and runs {})
      flags: -q
      values: -p --python
      takes: {--from --with --spec: package}
      operands: command
      reader: python_package
  examples: |
    medium: pipx run ruff check
uv poetry pipenv pdm hatch rye pixi:
  flags: -q -v --quiet --no-ansi
  values: --project
  traits: helpful
  takes: {--directory -C: cwd}
  commands:
    pip list|show|freeze|check|tree: {does: read, flags: --outdated, values: --format}
    python|tool|env list|info|find|dir:
      does: read
      flags: --path --only-installed --all-versions --full-path --show-paths
    version: {does: read, flags: -s, when: {"*": change}}
    cache dir|list: read
    show|tree|graph|check|list:
      does: read
      flags: -o -l --latest --lock --frozen --locked --invert --top-level --why -T --no-dev --no-dedupe --universal
      values: --depth -d --only --with --without --package --group --prune
    run test|lint|fmt|format|check|typecheck|*:*: {does: run, traits: guess named_task}
    run:
      does: activate (Runs a command in the project's environment)
      flags: >
        -m --frozen --locked --no-sync --no-project --all-extras --all-groups --all-packages --dev --no-dev --active
        --isolated --no-cache
      values: -p --python --extra --group --only-group --no-group --package --env-file
      takes: {--with: package}
      when: {--env-file: run (Runs a command with the settings in a file)}
      operands: command
    tool run: *package
    publish: deploy (Publishes a package, which cannot be taken back)
    build: {does: build, takes: {-o: output}}
    test|fmt|format: check
    venv: {does: activate (Makes a virtual environment), flags: --seed, values: -p --python}
    pip install: *requirements
    pip uninstall|sync: install
    lock: {does: install_declared, flags: --no-update, instead: {--check: read}}
    install|sync:
      does: install_declared
      flags: >
        -d --frozen --locked --all-extras --all-groups --all-packages --dev --no-dev --no-root --sync --inexact
        --no-install-project --deploy --reinstall
      values: -p -E -G --python --extra --extras --group --only-group --package --with --without --only
    add|remove|update: install
  examples: |
    low: poetry show --tree
    medium: uv run --with rich pytest -q
    high: uv run python manage.py flush
uvx:
  like: *package
  examples: |
    medium: uvx ruff check
conda mamba micromamba:
  values: -n --name
  commands:
    list|info|search: read
    env list: read
    config: {does: change, instead: {--show --show-sources --get: read}}
    run: {does: activate, flags: --no-capture-output, operands: command}
    activate|deactivate: activate
    install|create|update|remove: install
  examples: |
    low: conda env list
pyenv nvm rbenv asdf fnm rustup volta:
  commands:
    versions|version|ls|list|current|which|show: read
    toolchain|target|component list: read
  examples: |
    low: pyenv versions
mise:
  flags: -q -y
  takes: {-C --cd: cwd}
  traits: helpful
  commands:
    version|ls|list|ls-remote|current|which|where|latest|outdated|registry|search|doctor:
      {does: read, flags: -c -g -i --current --global --missing}
    tasks ls|info|deps: read
    tasks run *: &task {does: run (Runs a task of the project), traits: guess named_task, when: {":::": run}}
    tasks: {does: read, when: {"*": change}}
    run|r *: *task
    exec|x: {does: activate (Runs a command with the project's tools), operands: command, reader: mise_exec}
    install|i: install_declared
    use|unuse|rm|remove|uninstall|upgrade|prune: install
    env|set: secret
    "*": *task
  examples: |
    low: mise ls --current
    medium: mise run test
    high: mise run deploy
    high: mise x node@22 -- npm publish
twine flit:
  commands:
    upload|publish: deploy (Publishes a package, which cannot be taken back)
  examples: |
    high: twine upload dist/*
pytest py.test:
  does: check (Runs the project's tests)
  takes: {--basetemp: wipe, --junitxml --junit-xml --log-file: write}
  when:
    --pdb --trace: prompt
    --tx: launch
  traits: python_module local
  examples: |
    medium: pytest -q tests
    high: pytest --basetemp=/srv/data
tox nox:
  does: check (`{name}` runs the project's code or plugins)
  flags: run r run-parallel p
  values: -c -k
  takes: {-e -s -m -f -t --session --sessions --tags: task}
  operands: task
  when:
    -x --override exec: launch
  traits: python_module guess
  examples: |
    medium: tox -e py312
pdb bpython ptpython irb pry ghci iex erl jshell scala R nix-shell:
  does: run
  stdin: prompt
  instead:
    -e -c -f --run --command: {stdin: text}
  traits: python_module
  examples: |
    high: irb
    high: python -m pdb app.py
coverage:
  traits: python_module
  commands:
    run: {does: activate, flags: -m -a -p --branch, values: --source --omit --include, operands: command}
    report|html|xml|json|lcov|combine|erase: {does: check, takes: {-d --directory: output}}
  examples: |
    medium: coverage run -m pytest
venv virtualenv:
  does: activate (Makes a virtual environment)
  flags: --upgrade-deps --system-site-packages
  values: -p --python
  operands: write
  traits: python_module
  examples: |
    medium: python -m venv .venv
mkdocs jupyter:
  does: run (`{name}` runs the project's code or plugins)
  takes: {-d: output}
  operands: task text
  traits: python_module guess
  examples: |
    high: mkdocs gh-deploy
uvicorn gunicorn http.server streamlit:
  does: run (Starts a server)
  traits: python_module
  examples: |
    medium: python -m http.server 8000
ruff:
  traits: python_module
  flags: -q --quiet --no-cache --preview
  values: --config --line-length --exclude
  commands:
    check:
      does: read
      flags: --diff --statistics --no-fix --show-fixes --exit-zero --isolated --show-files --force-exclude
      values: --select --ignore --extend-select --output-format --line-length --exclude --target-version
      operands: list
      instead:
        --fix --unsafe-fixes --fix-only --add-noqa: {does: files, operands: write}
    format:
      does: files
      operands: write
      instead:
        --check --diff: {does: read, operands: list}
    rule|version|linter: read
  examples: |
    low: ruff format --check .
    medium: ruff check --fix src
black isort:
  does: files
  flags: -q --quiet
  values: -l --line-length --profile
  operands: write
  traits: python_module
  instead:
    --check --diff --check-only: {does: read, operands: list}
  examples: |
    low: black --check src
    medium: black src
