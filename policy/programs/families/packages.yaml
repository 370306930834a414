# System package managers.
apt apt-get aptitude dnf yum zypper apk snap flatpak port:
  flags: -y -q -v --installed --upgradable --all-versions --yes --upgradeable --available --showduplicates
  commands:
    list|search|show|info|policy|depends|rdepends|provides|repolist|check-update|changelog|showsrc|whatprovides:
      {does: read, flags: -a -L --names-only}
    history undo|redo|rollback: system
    history: {does: read, when: {store replay: change}}
    remove|purge|autoremove|erase|del|uninstall: system (Removes system packages, and what depends on them)
    upgrade|dist-upgrade|full-upgrade: system (Upgrades system packages)
    install|add|update|reinstall|refresh|clean: install
  examples: |
    low: apt list --installed
    medium: apt-get install -y jq
    high: apt-get -y purge postgresql
apt-cache dpkg-query:
  does: read
  flags: -W -l -L -s -S -n --names-only
  values: -f
  when:
    gencaches: change
  examples: |
    low: apt-cache policy nginx
dpkg:
  does: system (Changes system packages)
  instead:
    -l -L -s -S -c -I --list --listfiles --status --search --get-selections --print-architecture: read
  examples: |
    low: dpkg -l nginx
    high: dpkg --purge nginx
rpm:
  does: system (Changes system packages)
  flags: -a -i -l -f -p -R --last
  instead:
    -q --query: read
  examples: |
    low: rpm -qa
    high: rpm -e nginx
pacman yay:
  does: install
  flags: -i -l -o -s -e -q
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
    list|ls|info|search|outdated|deps|uses|leaves|doctor|config:
      does: read
      flags: --versions --cask --formula --tree --installed --json
    services list|info: read
    services: control
    install|uninstall|remove|upgrade|update|reinstall|cleanup|tap|link: install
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
