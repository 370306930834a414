# System package managers.
apt apt-get aptitude dnf yum zypper apk snap flatpak:
  flags: -y -q -v --installed --upgradable --all-versions --yes --upgradeable --available --showduplicates
  commands:
    list|search|show|info|policy|depends|rdepends|provides|repolist|check-update|changelog|showsrc: &query
      does: read
      flags: >
        -a -L -e -R -i --names-only --manual-installed --requires --whatrequires --whatprovides --list --installed-only
        --security --app
    whatprovides|repoquery|repoinfo|deplist|madison|services|connections|changes|find|why|se|repos|lr: *query
    history undo|redo|rollback: system
    history: {does: read, when: {store replay: change}}
    remove|purge|autoremove|erase|del|uninstall:
      does: system (Removes system packages, and what depends on them)
      instead: &simulated {-s --simulate --dry-run: read}
    upgrade|dist-upgrade|full-upgrade: {does: system (Upgrades system packages), instead: *simulated}
    install: {does: install, instead: *simulated}
    add|update|reinstall|refresh|clean: install
  examples: |
    low: apt list --installed
    medium: apt-get install -y jq
    high: apt-get -y purge postgresql
apt-cache dpkg-query:
  does: read
  flags: -W -l -L -s -S -n --names-only --show --list --listfiles --status --search --recurse --important
  values: -f --showformat
  when:
    gencaches: change
  examples: |
    low: apt-cache policy nginx
dpkg:
  does: system (Changes system packages)
  instead:
    -V -C -p --verify --audit --contents --info --compare-versions: read
    -l -L -s -S -c -I --list --listfiles --status --search --get-selections --print-architecture: read
  examples: |
    low: dpkg -l nginx
    high: dpkg --purge nginx
rpm:
  does: system (Changes system packages)
  flags: >
    -a -i -l -f -p -R --last -c -d -v --changelog --requires --provides --scripts --whatprovides --whatrequires
    --list --info --file
  values: --qf --queryformat
  when:
    "*%[({]*": run (A macro can run a command)
  instead:
    -q --query: read
  examples: |
    low: rpm -qa
    high: rpm -e nginx
pacman yay:
  does: install
  flags: -i -l -o -s -e -q -d -t -m -n -u -k
  instead:
    -R: system (Removes system packages)
    -Q -Ss -Si: read
  examples: |
    low: pacman -Qi jq
    high: pacman -Rns jq
brew:
  instead:
    --prefix: {does: read, operands: text, traits: prints_names}
  commands:
    list|ls|info|search|outdated|deps|uses|leaves|doctor|config|desc|missing|tap-info:
      does: read
      flags: --versions --cask --formula --tree --installed --json
      when: {"*.rb": run}
    services list|info: read
    tap: {does: read, when: {"*": install}}
    services: control
    install|uninstall|remove|upgrade|update|reinstall|cleanup|link: install
  examples: |
    low: brew list --versions
    medium: brew uninstall jq
add-apt-repository apt-key apt-mark:
  does: system (Changes where system packages come from, or which are kept)
  operands: text
  commands:
    list|showhold|showmanual: read
  examples: |
    high: add-apt-repository ppa:example/tools
charmcraft snapcraft rockcraft:
  flags: -v -q
  traits: helpful
  commands:
    version|whoami|status|revisions|list-extensions|extensions|expand-extensions|list-lib: read
    pack|build|analyse|analyze|lint:
      {does: build, when: {--destructive-mode: install (Builds on this machine and installs what it needs)}}
    fetch-libs: install_declared
    init|clean|fetch-lib: change
    upload|upload-resource|release|promote|publish-lib|close: deploy (`{name}` changes a published package)
  examples: |
    medium: charmcraft init --profile kubernetes
    high: snapcraft upload shop.snap
