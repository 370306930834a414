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
mvn gradle:
  does: run (`{name}` runs the project's build scripts)
  traits: guess
  instead:
    -v -version: read
  examples: |
    low: mvn -v
    high: mvn deploy
make gmake:
  does: run (`{name}` runs the project's build scripts)
  values: -C -f -j
  traits: guess
  instead:
    -v: read
  examples: |
    low: make -v
    medium: make -n install
just task rake invoke fab ninja cmake meson bazel mvnw gradlew sbt ant mix lein:
  does: run (`{name}` runs the project's build scripts)
  values: -C -f -j
  traits: guess
  examples: |
    medium: make -j4 test
    high: make deploy
    high: ./gradlew publish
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
    get|install|mod: install
    build|test|fmt:
      does: run
      values: -ldflags -run
      takes: {-exec -toolexec: shell}
      when: {-exec -toolexec -gccgoflags -ldflags=*-extld*: launch}
      traits: local
    run|generate|tool|clean: run
  examples: |
    low: go list -m all
    medium: go env -w GOFLAGS=-mod=mod
    medium: go vet -vettool=./x ./...
gofmt shfmt:
  does: read
  flags: -l -d -s -e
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
  flags: -x
  values: -e -f -s -S
  operands: read
  examples: |
    low: shellcheck run.sh
cargo:
  flags: -q -v --locked --offline --workspace --all
  values: -p --manifest-path --config
  when:
    --config -Z: launch
  traits: helpful
  commands:
    tree|metadata|search|version|info|pkgid:
      does: read
      flags: -d --duplicates --no-deps --all-features --no-dedupe --no-default-features
      values: -i -e --depth --format-version --invert --edges --features --prefix --target --package --exclude
    fmt: {does: change, instead: {--check: read}}
    publish|yank: deploy (`{name}` changes a published package)
    owner: permit
    add|remove|install|uninstall|update: install
    build|check|test|clippy|bench|doc: {does: run, traits: local}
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
    exec: {does: run, operands: command}
    push|yank: deploy (`{name}` changes a published package)
    install|update|add|require|remove|uninstall: install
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
    build|test|run|restore|publish|clean|format:
      does: run
      values: -p -t --property --target
      when:
        "-t --target /t:* /target:* -p=*Event=* -p=*Tool* --property=*Event=* /p:*Event=* /p:*Tool*": launch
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
java javac:
  does: run
  instead:
    -version: {does: read, when: {"*": run}}
  examples: |
    low: java -version
gcc g++ cc clang clang++ rustc kotlinc swift zig rspec rubocop phpunit golangci-lint flutter dart:
  does: run
  takes: {-o: write}
  instead:
    -dumpversion -dumpmachine -V: {does: read, when: {"*": run}}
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
  does: run (Runs the project's tests)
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
