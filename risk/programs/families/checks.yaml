# Test runners, linters, formatters and bundlers that need no more than their name. All can run the project's code.
jest vitest mocha ava tap rspec phpunit pest gotestsum ginkgo bats:
  does: check (Runs the project's tests)
  traits: local
  examples: |
    medium: vitest run publish.test.ts
unittest doctest behave:
  does: check (Runs the project's tests)
  traits: local python_module
  examples: |
    medium: python -m unittest discover
mypy pyright basedpyright ty pyrefly pylint flake8 pyflakes pycodestyle pydocstyle bandit vulture py_compile compileall:
  does: check
  traits: local python_module
  examples: |
    medium: python -m py_compile publish.py
eslint oxlint stylelint vue-tsc svelte-check knip depcheck madge publint commitlint lint-staged: &linter
  does: check
  traits: local
  examples: |
    medium: eslint deploy
biome dprint markdownlint markdownlint-cli markdownlint-cli2 rumdl cspell codespell typos vale taplo:
  *linter
golangci-lint staticcheck govulncheck gosec revive rustfmt clang-format clang-tidy cppcheck swiftlint swiftformat:
  *linter
rubocop standardrb brakeman phpstan psalm pint phpcs phpcbf php-cs-fixer ktlint detekt stylua luacheck:
  *linter
ansible-lint zizmor sqlfluff djlint kubeconform kube-linter:
  *linter
rollup tsup tsdown swc postcss:
  does: build
  takes: {-d --dir: output}
  traits: local
  examples: |
    high: tsup -d src --clean
esbuild tailwindcss:
  does: build
  traits: local
  examples: |
    medium: esbuild app.ts --outdir=dist
webpack:
  does: build
  takes: {-o: output}
  traits: local
  examples: |
    medium: webpack --mode production
sphinx-build sphinx:
  does: build
  values: -b -M -c -d -D -A -j -t -w --builder --jobs
  operands: text output text...
  traits: local python_module
  examples: |
    medium: sphinx-build -b html docs docs/_build
build:
  does: build
  traits: local python_module
  examples: |
    medium: python -m build
c8 nyc:
  does: activate
  values: -r --reporter
  operands: command
  examples: |
    medium: c8 mocha
pre-commit prek lefthook hk:
  traits: python_module helpful
  commands:
    run|check|fix|validate|validate-config: {does: check (Runs the repository's checks), traits: local}
    install|uninstall|autoupdate: change (Changes the repository's hooks)
  examples: |
    medium: pre-commit run --all-files
