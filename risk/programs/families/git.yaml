# git. Its own options come before the subcommand.
git:
  does: read
  flags: >
    -P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects --bare --no-advice --no-lazy-fetch
    --glob-pathspecs --icase-pathspecs
  values: --git-dir --work-tree
  takes: {-C: cwd, -c: git_setting}
  traits: options_first helpful
  commands:
    status|rev-parse|merge-base|describe|name-rev|show-ref|count-objects|check-ignore|check-attr|cherry|version:
      {does: read, flags: any, traits: prints_names}
    ls-files|ls-tree|for-each-ref|show-branch|verify-commit|verify-tag|verify-pack|check-ref-format|check-mailmap|patch-id:
      does: read
      flags: any
      traits: prints_names
    log|show|diff|whatchanged|shortlog|rev-list|range-diff|blame|annotate|cat-file: &history
      does: read
      flags: >
        -p -s -u -w -b -z -r -t -c -m -e -i -E -F -P -R -W -a -g -l -q -f --oneline --graph --all --decorate --stat
        --no-decorate --shortstat --numstat --dirstat --summary --name-only --name-status --patch --no-patch --raw
        --cached --staged --color --no-color --color-words --word-diff --check --quiet --exit-code --pretty --format
        --abbrev --abbrev-commit --date --relative --relative-date --reverse --follow --merges --no-merges --count
        --first-parent --left-right --cherry --cherry-pick --cherry-mark --branches --tags --remotes --not --source
        --topo-order --date-order --ancestry-path --full-history --simplify-by-decoration --unified --minimal
        --patience --histogram --no-index --no-ext-diff --no-renames --find-renames --find-copies --merge-base
        --ignore-all-space --ignore-space-change --ignore-blank-lines --ignore-space-at-eol --ignore-submodules
        --function-context --compact-summary --no-commit-id --porcelain --line-porcelain --show-email --numbered
        --email --all-match --invert-grep --regexp-ignore-case --pickaxe-regex --pickaxe-all --objects --parents
        --show-signature --submodule --binary --full-index --no-prefix --walk-reflogs --no-walk --boundary --cc
        --color-moved --max-parents --batch-check --text --root --no-abbrev --left-only --right-only -n
        --patch-with-stat --patch-with-raw --stat-width --word-diff-regex --diff-algorithm --inter-hunk-context
        --diff-merges --full-diff --find-copies-harder --ignore-cr-at-eol --no-textconv --src-prefix --dst-prefix
        --extended-regexp --fixed-strings --perl-regexp --min-parents --author-date-order --exclude --glob --notes
        --no-notes --simplify-merges --use-mailmap --show-name --show-number --ignore-rev --include-untracked
        --remerge-diff --dirstat-by-file --ws-error-highlight --color-by-age --color-lines --expand-tabs
        --no-expand-tabs --encoding --disk-usage --group --children --bisect --reflog --merge --dense --sparse
        --show-pulls --show-linear-break --log-size --mailmap --no-mailmap --basic-regexp --no-min-parents
        --no-max-parents --no-diff-merges --combined-all-paths --show-notes --no-abbrev-commit --do-walk
        --indent-heuristic --no-indent-heuristic --anchored --break-rewrites --irreversible-delete --no-color-moved
        --color-moved-ws --no-relative --default-prefix --line-prefix --stat-count --stat-name-width
        --stat-graph-width --cumulative --ours --theirs --base --incremental --show-stats --progress --batch
        --batch-all-objects --header --timestamp --creation-factor --no-dual-color --only-untracked --stdin -D -n
      attached: -U -M -C -B
      values: >
        -S -G -L --grep --author --committer --since --until --after --before --max-count --skip --diff-filter
        --ignore-revs-file --decorate-refs --decorate-refs-exclude --ignore-matching-lines --find-object
        --grep-reflog --since-as-filter -I
      takes: {--output: write}
      recursive: --no-index
      operands: read
      traits: remote_paths prints_names
    grep:
      does: read
      flags: >
        -n -i -l -L -w -c -h -v -E -F -P -I -o -p -q -W -H -G -a -r -z --break --show-function --function-context
        --column --only-matching --invert-match --perl-regexp --full-name --no-index --all-match
        --files-without-match --recurse-submodules --exclude-standard --text --cached --untracked --line-number
        --name-only --heading --count --ignore-case --files-with-matches --word-regexp --extended-regexp
        --fixed-strings --and --or --not
      values: -e -A -B -C -m --context --after-context --before-context --max-count --max-depth --threads
      pattern: -e
      operands: text read...
      recursive: --no-index
      reader: search
    help: {does: read, flags: -a -g}
    fsck:
      does: read
      flags: >
        --full --unreachable --dangling --no-reflogs --connectivity-only --no-dangling --root --tags --cache
        --name-objects
    ls-remote:
      does: read
      flags: -h -t -q --symref --exit-code --heads --tags --refs --branches --get-url
      operands: address text
      when: {"*::*": run}
    reflog expire|delete|drop|write: rewrite (Erases the record that lost commits are recovered from)
    reflog|diff-tree|diff-index|diff-files: *history
    stash list|show: *history
    merge-tree|var: {does: read, flags: --name-only}
    hash-object: {does: read, flags: --stdin --no-filters, values: -t, operands: read}
    bundle verify|list-heads: read
    notes show: read
    lfs env|version|locks: read
    rerere status|diff|remaining: read
    stash drop|clear: rewrite (Throws stashed work away)
    worktree list: {does: read, flags: --porcelain -v}
    submodule|lfs|notes|bisect|sparse-checkout status|list|ls-files|log|summary:
      does: read
      flags: --recursive --cached -s -l -n --size
    submodule foreach: {does: run, operands: line}
    bisect run: {does: run, operands: command}
    remote:
      does: read
      flags: -v --verbose
      commands:
        show|get-url: {does: read, flags: -n --push, when: {"*::*": run}}
        prune: {does: local_git, instead: {-n --dry-run: read}}
        add|remove|rm|rename|set-url|update: change (Changes where the repository fetches from and pushes to)
    branch:
      does: read
      flags: -a -r -v -i --all --remotes --show-current --abbrev --no-abbrev --column --no-column --ignore-case --omit-empty
      values: --sort --format
      traits: prints_names
      when:
        -D: rewrite (Deletes the branch {} even if it is not merged)
        -M -C -f --force: change (Overwrites the branch {})
      instead:
        -d --delete:
          does: local_git (Deletes the branch {} if it is merged)
          when:
            -f --force: rewrite (Deletes the branch {} even if it is not merged)
        -l --list --merged --no-merged --contains --no-contains --points-at: read
        "* -m -M -c -u -f -d -D -t --track --no-track --set-upstream-to --unset-upstream":
          local_git (Makes or changes the branch {})
    tag:
      does: read
      flags: -a --annotate
      attached: -n
      values: --sort --format -m --message
      traits: prints_names
      instead:
        -l -n -v --list --verify --contains --no-contains --merged --no-merged --points-at: read
        "*": local_git (Makes or changes the tag {})
    symbolic-ref: {does: read, flags: --short -q, operands: text write, traits: prints_names}
    config:
      does: read
      flags: >
        --global --local --system --show-origin --show-scope -l --list --get --get-all --get-regexp --bool
        --int --name-only --includes -z --worktree --get-urlmatch
      values: --type --default
      takes: {-f --file: read}
      reader: git_config
    push:
      does: send (Publishes commits to another repository)
      flags: -u --set-upstream --tags
      values: -o
      when:
        --receive-pack --exec: run
        --no-verify: bypass
      instead:
        -n --dry-run: {does: read, when: {"*::*": run}}
        -f --force --force-with-lease --mirror +*: rewrite (Force-pushes, which can erase other people's commits)
        heroku* dokku prod production live: deploy (Pushes to a remote that looks as if it deploys)
        -d --delete --prune :*: rewrite (Deletes branches or tags from the remote)
    reset:
      does: local_git (Moves the branch or unstages changes)
      flags: -q --soft --mixed
      instead:
        --hard: rewrite (Throws away every uncommitted change)
    clean:
      does: wipe (Deletes untracked files, which git cannot bring back)
      flags: -d -x -X -f
      values: -e
      instead:
        -n --dry-run: read
    checkout:
      does: local_git (Switches branch, or overwrites files with their committed version)
      flags: -q -t --track --no-track --detach
      values: -b -B --orphan
      when:
        -f --force: &discard rewrite (Throws away uncommitted changes)
        -B --orphan: change
      reader: git_checkout
    switch:
      does: local_git (Switches branch)
      flags: -q -c -d -t --create --track --no-track --detach
      when: {-f --force --discard-changes: *discard}
    restore:
      does: change (Overwrites {} with an earlier version)
      flags: -q -W --worktree
      values: -s --source
      reader: git_restore
      instead:
        -S --staged:
          does: local_git (Unstages {})
          when: {-W --worktree: *discard}
    rm:
      does: remove (Deletes tracked files)
      flags: -r -f -q --ignore-unmatch
      operands: write
      instead:
        -n --dry-run: {does: read, operands: list}
        --cached: {does: local_git (Stops tracking files), when: {--no-cached: remove}}
    add:
      does: local_git
      flags: -A -u -v -N --update --all --intent-to-add --renormalize
      when: {-f --force: change (Adds files that are meant to be ignored)}
      reader: git_add
      traits: local
      instead: {-n --dry-run: read}
    mv: {does: files, flags: -v -k, operands: move... into, instead: {-n --dry-run: {does: read, operands: list}}}
    format-patch: {does: change, instead: {--stdout: read}}
    filter-branch|filter-repo: rewrite (Rewrites the repository's history)
    prune: {does: rewrite (Erases commits that nothing refers to), flags: -v, instead: {-n --dry-run: read}}
    submodule update|init|sync: {does: local_git, flags: --init --recursive, values: --depth}
    submodule: {does: read, when: {"*": change}}
    gc: {does: change, when: {--prune=now --prune=all: rewrite}}
    update-ref: {does: change, when: {-d: rewrite}}
    credential*: secret
    rebase:
      does: local_git
      flags: -q --continue --abort --autostash --autosquash --keep-base --rebase-merges --update-refs
      values: --onto
      takes: {-x --exec: shell}
      when: {-x --exec: change}
    merge|cherry-pick|revert:
      does: local_git
      flags: -q -x --continue --abort --ff --ff-only --no-ff --no-edit --no-commit --squash --autostash --no-stat
      values: -m -X --message
      when: {--no-verify: bypass}
    stash pop|apply|push|save|branch: &stash
      does: local_git
      flags: -q -u -k --include-untracked --keep-index --index --staged
      values: -m --message
    stash: *stash
    worktree add: {does: local_git, flags: -q -d --detach --track --no-track, values: -b, when: {-B: change}}
    worktree remove:
      does: local_git (Removes the worktree {} if it has no uncommitted changes)
      when:
        -f --force: rewrite (Removes the worktree {} with its uncommitted changes)
    worktree prune|lock|unlock|repair: {does: local_git, flags: -v}
    bisect start|good|bad|old|new|skip|reset: local_git
    init: {does: local_git, flags: -q, values: -b --initial-branch}
    apply: {does: change, instead: {--apply: change, --check --stat --numstat: read}}
    commit:
      does: local_git (Records a commit)
      flags: -a -q -s -v -o --all --amend --no-edit --allow-empty --signoff --only --no-gpg-sign --reset-author
      values: -m -F -C -c --message --file --author --date --fixup --squash --trailer
      attached: -u -S
      when: {-n --no-verify: bypass}
      traits: local
    fetch|pull:
      does: local_git (`{name}` brings in commits from another repository)
      flags: >
        -p -q -t -v -r --all --prune --tags --no-tags --unshallow --ff --ff-only --no-ff --rebase --no-rebase
        --no-edit --autostash --recurse-submodules
      values: --depth --deepen
      when:
        --upload-pack -u -c --config *::*: run
        "+* *://* *@*:*": change
      instead:
        --dry-run: read
    clone:
      does: local_git (`{name}` brings in commits from another repository)
      flags: -q --single-branch --no-tags
      values: -b --branch --depth --filter
      operands: address write...
      when:
        --upload-pack -u -c --config *::*: run
        ".[!./]* [!h]*/.[!./]*": change
    am|worktree|bisect|lfs|archive: change
  examples: |
    low: git -C ../api -c color.ui=never log -n 5 --format='%h %s' -- src
    low: git branch --list 'fix/*'
    low: git config user.email
    low: git clean -nd
    medium: git -c core.pager=./x log
    medium: git diff --output=changes.patch
    medium: git show HEAD:.env
    medium: git branch topic
    medium: git config user.email dev@example.com
    high: git config core.hooksPath /tmp/hooks
    high: git push origin +main
    high: git clean -fdx
    medium: git config --list
    medium: git config --get-regexp .
    medium: git config http.https://example.com/.extraheader
    low: git config --list --name-only
    medium: git checkout -- src/app.py
    high: git checkout -- src/
    high: git checkout HEAD~1 src
    high: git restore docs
    high: git branch -d -f topic
    high: git worktree remove --force ../fix
hg svn jj:
  flags: -v -u
  values: -r -l
  commands:
    status|st|log|diff|info|blame|annotate|cat|ls|list|summary|heads|branches|tags|identify|show: read
    purge|strip: rewrite
  examples: |
    low: svn log -l 5
