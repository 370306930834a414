# Other languages, compilers and task runners.
perl lua Rscript julia osascript:
  does: read
  flags: -n -p -l -a -w
  attached: -i -M -I -F
  in_place: -i
  takes: {-e -E -r: code}
  operands: script text
  stdin: code
  reader: interpreter
  instead:
    -e -E -r: {operands: read}
    -v: {does: read, stdin: text}
  examples: |
    low: ruby -v
    medium: perl -pi -e 's/a/b/' app.conf
    high: perl -pi -e 's/a/b/' /etc/hosts
ruby:
  does: read
  flags: -n -p -l -a -w
  attached: -i -I -F
  in_place: -i
  takes: {-e -r: code}
  operands: script text
  stdin: code
  reader: interpreter
  instead:
    -e: {operands: read}
    -c: {operands: read, stdin: text}
    -v: {does: read, stdin: text}
  examples: |
    low: ruby -c app.rb
    medium: ruby app.rb
    medium: ruby -c -r ./hook app.rb
php:
  does: read
  takes: {-r: code}
  operands: script text
  stdin: code
  reader: interpreter
  instead:
    -r: {operands: read}
    -l -m -v -i --ini: {operands: read, stdin: text}
  examples: |
    low: php -l index.php
    medium: php index.php
mvn mvnw:
  does: run (`{name}` runs the project's build scripts)
  flags: clean
  values: -f -pl -P -T -rf --projects --file
  operands: task
  traits: guess single_dash project_script
  commands:
    install: {does: build, operands: task}
    dependency:tree|dependency:list|help:effective-pom: {does: build, operands: task}
  instead:
    -v -version: read
  examples: |
    low: mvn -v
    high: mvn deploy
    high: mvn clean install deploy
gradle gradlew:
  does: run (`{name}` runs the project's build scripts)
  flags: clean
  values: -p -x --tests --console --project-dir --exclude-task
  operands: task
  when:
    -I --init-script: launch
  traits: guess project_script
  commands:
    tasks|projects|dependencies: {does: build, operands: task}
  instead:
    -v -version: read
  examples: |
    high: ./gradlew publish
make gmake ninja:
  does: build (`{name}` runs the project's build scripts)
  values: -C -f
  attached: -j
  operands: task
  when:
    -E --eval -t SHELL=* .SHELLFLAGS=* MAKE*=* -f=- -f=/dev/*: launch
  traits: guess
  instead:
    -v: {does: read, when: {"*": run}}
  examples: |
    low: make -v
    medium: make -n install
    medium: make -j4 test
    high: make -j deploy
just task rake invoke fab poe mage sbt ant lein:
  does: run (`{name}` runs the project's build scripts)
  values: -C -f -j
  operands: task
  when:
    -c -e -E --command --shell --execute: launch
  traits: guess
  instead:
    -l -T --list --list-all --summary --tasks: {does: check (Lists the project's tasks)}
  examples: |
    medium: just test
    high: just deploy
bazel bazelisk meson mix swift zig flutter dart stack cabal dune:
  does: run (`{name}` runs the project's build scripts)
  takes: {-o: write}
  operands: task text
  when:
    --run_under do: launch
  traits: guess
  commands:
    pub get: install_declared
    deps.get: install_declared
    build install|run|deploy|publish: run
    package: run
  examples: |
    medium: bazel test //...
    high: mix ecto.drop
cmake:
  does: build (`{name}` runs the project's build scripts)
  values: -S -B -G -D -j --build --preset --config --parallel
  takes: {-t --target: task}
  when:
    -E -P --install [!.]*: run
  traits: guess
  examples: |
    medium: cmake --build build
go:
  traits: single_dash
  commands:
    version|doc: {does: read, flags: -m -all -short -src}
    env: {does: read, flags: -json, when: {-w -u: change}, traits: prints_names}
    list|vet:
      does: read
      flags: -m -u -json -deps -versions -e -test -find -retracted
      values: -f -tags
      when: {-vettool -toolexec: launch}
    mod graph|why|verify: {does: read, flags: -m}
    mod tidy|download|vendor: {does: install_declared, flags: -v -x}
    get|install|mod: install
    tool cover: check
    build:
      does: build
      values: -ldflags
      takes: {-toolexec: shell}
      when: {-toolexec -gccgoflags -ldflags=*-extld*: launch}
      traits: local
    test|fmt:
      does: check
      values: -ldflags -run
      takes: {-exec -toolexec: shell}
      when: {-exec -toolexec -gccgoflags -ldflags=*-extld*: launch}
      traits: local
    run|generate|tool|clean: run
  examples: |
    low: go list -m all
    medium: go env -w GOFLAGS=-mod=mod
    medium: go vet -vettool=./x ./...
gofmt gofumpt goimports shfmt:
  does: read
  flags: -l -d -s -e -ci -bn -sr -extra
  values: -i -ln -local
  in_place: -w
  operands: read
  examples: |
    low: gofmt -l .
    medium: gofmt -w .
actionlint:
  does: read
  flags: -color -no-color -oneline -verbose
  values: -format -ignore
  takes: {-shellcheck -pyflakes: script}
  operands: read
  traits: single_dash
  examples: |
    low: actionlint -oneline
    medium: actionlint -shellcheck=./x
shellcheck hadolint yamllint:
  does: read
  flags: -x -a --external-sources
  values: -e -f -s -S -c -d --severity --shell --exclude --ignore --config-file
  operands: read
  examples: |
    low: shellcheck run.sh
cargo:
  flags: -q -v --locked --offline --workspace --all +stable +nightly
  values: -p --manifest-path --config
  when:
    --config -Z: launch
  traits: helpful
  commands:
    tree|metadata|search|version|info|pkgid:
      does: read
      flags: -d --duplicates --no-deps --all-features --no-dedupe --no-default-features
      values: -i -e --depth --format-version --invert --edges --features --prefix --target --package --exclude
    fmt: {does: check, instead: {--check: read}}
    publish|yank: deploy (`{name}` changes a published package)
    owner: permit
    add|remove|install|uninstall|update: install
    fetch|generate-lockfile: install_declared
    build|b|doc: {does: build, traits: local}
    check|c|test|t|clippy|bench|nextest|llvm-cov|tarpaulin|audit|deny|machete: {does: check, traits: local}
    run|clean: run
  examples: |
    low: cargo tree -i serde
    medium: cargo test
gem bundle composer:
  commands:
    list|show|info|outdated|search|env|check|why|licenses|validate: &query
      does: read
      flags: >
        -i -a -d --local --remote --direct --paths --latest --locked -l -r -e -D -t --no-versions --exact --no-dev
        --name-only
    diagnose|depends|why-not|audit|contents|which|dependency|environment|platform: *query
    exec: {does: activate (Runs a command with the project's packages), operands: command}
    push|yank: deploy (`{name}` changes a published package)
    install: {does: install_declared, flags: -n --no-dev --prefer-dist --no-scripts --local, values: -j --jobs}
    update|add|require|remove|uninstall: install
    dump-autoload|dumpautoload: build
    run|run-script *: &script {does: run (Runs a script of the project), traits: guess named_task}
    test*|lint*|check*|format|analyse|analyze|phpstan|build: *script
  examples: |
    low: bundle outdated
    high: bundle exec rake db:drop
dotnet:
  instead:
    --info --list-sdks --list-runtimes: read
  commands:
    list: {does: read, flags: --vulnerable --deprecated --include-transitive}
    nuget push|delete: deploy
    ef database drop: destroy
    restore: {does: install_declared, flags: --locked-mode}
    tool restore: install_declared
    build|clean|pack:
      does: build
      values: &properties -p -t --property --target
      when: &targets
        "-t --target /t:* /target:* -p=*Event=* -p=*Tool* --property=*Event=* /p:*Event=* /p:*Tool*": launch
        "-p=*Deploy* -p=*Publish* /p:*Deploy* /p:*Publish*": run
    test|format: {does: check, values: *properties, when: *targets}
    run|publish: {does: run, values: *properties, when: *targets}
  examples: |
    low: dotnet --info
    high: dotnet ef database drop -f
ldd:
  does: read
  when:
    "[!/]* /[!ubsl]* *..*": run (Some versions of ldd run the program that they inspect)
  examples: |
    low: ldd /usr/bin/curl
    medium: ldd ./tool
javap:
  does: read
  flags: -p -c -v -l -s -private -verbose
  values: -cp -classpath
  traits: single_dash
  examples: |
    low: javap -p Main.class
java:
  does: run
  instead:
    -version: {does: read, when: {"*": run}}
  examples: |
    low: java -version
gcc g++ cc clang clang++ rustc kotlinc javac:
  does: build
  takes: {-o: write}
  when:
    -wrapper -script: launch
  instead:
    -dumpversion -dumpmachine -V -version: {does: read, when: {"*": run}}
  examples: |
    high: gcc -o /usr/bin/tool tool.c
gdb lldb:
  does: run
  stdin: prompt
  traits: single_dash
  instead:
    -b -batch: {stdin: text}
  examples: |
    medium: gdb -batch -ex bt app core
    high: gdb app
ctest:
  does: check (Runs the project's tests)
  when:
    -S --script --build-and-test --launch: launch
  examples: |
    medium: ctest --output-on-failure
ffmpeg convert magick pandoc redis-server postgres mysqld mongod protoc:
  does: run
  traits: single_dash
  instead:
    -version: read
  examples: |
    low: ffmpeg -version
    medium: ffmpeg -i talk.mov talk.mp4
