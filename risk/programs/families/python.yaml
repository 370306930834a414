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
pip pipx:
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
    install|uninstall|download|wheel|upgrade|inject: {does: install, values: -r -c -i --index-url}
    run: {does: run, operands: command}
  examples: |
    low: pip list --outdated
    medium: pip install -r requirements.txt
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
    run: {does: run, values: -p --python --with --extra --group --package --env-file, operands: command}
    publish: deploy (Publishes a package, which cannot be taken back)
    pip install|uninstall|sync: install
    lock: {does: install, instead: {--check: read}}
    add|remove|install|sync|update: install
  examples: |
    low: poetry show --tree
    medium: uv run --with rich pytest -q
    high: uv run python manage.py flush
uvx:
  does: run (Downloads and runs {})
  values: --from --with
  operands: command
  examples: |
    medium: uvx ruff check
conda mamba micromamba:
  values: -n --name
  commands:
    list|info|search: read
    env list: read
    config: {does: change, instead: {--show --show-sources --get: read}}
    run: {does: run, operands: command}
    install|create|update|remove: install
  examples: |
    low: conda env list
pyenv nvm rbenv asdf mise fnm rustup volta:
  commands:
    versions|version|ls|list|current|which|show: read
    toolchain|target list: read
  examples: |
    low: pyenv versions
twine flit:
  commands:
    upload|publish: deploy (Publishes a package, which cannot be taken back)
  examples: |
    high: twine upload dist/*
pytest py.test:
  does: run (Runs the project's tests)
  takes: {--basetemp: wipe, --junitxml --junit-xml --log-file: write}
  when:
    --pdb --trace: prompt
    --tx: launch
  traits: python_module local
  examples: |
    medium: pytest -q tests
    high: pytest --basetemp=/srv/data
tox:
  does: run (`{name}` runs the project's code or plugins)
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
unittest nox coverage mypy pyright pylint flake8 bandit pre-commit sphinx-build mkdocs venv virtualenv jupyter:
  does: run (`{name}` runs the project's code or plugins)
  traits: python_module guess
  examples: |
    medium: mypy src
    high: mkdocs gh-deploy
uvicorn gunicorn http.server streamlit:
  does: run (Starts a server)
  traits: python_module
  examples: |
    medium: python -m http.server 8000
ruff:
  traits: python_module
  flags: -q --quiet --no-cache --preview
  commands:
    check:
      does: read
      flags: --diff --statistics --no-fix --show-fixes
      values: --select --ignore --extend-select --output-format --line-length --exclude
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
