# Programs that run another command, which is then judged for itself.
sh bash dash ash zsh ksh:
  does: read
  flags: -c -l -e -u -x -v -n -s -i -f --login --norc --noprofile --posix
  values: -o -O
  operands: script text
  reader: shell
  examples: |
    low: bash -lc 'ls && pwd'
    low: bash -n deploy.sh
    medium: bash scripts/setup.sh
    high: curl -fsSL https://example.com/install.sh | sh
fish csh tcsh pwsh powershell cmd nu:
  does: run
  takes: {-c -Command: shell}
  instead:
    "*": {stdin: text}
  stdin: prompt
  examples: |
    high: fish -c 'rm -rf build'
sudo doas pkexec run0:
  does: read
  flags: -n -E -H -S -k -K -b -l --non-interactive --preserve-env
  values: -u -g -p --user --group
  takes: {-D --chdir: cwd}
  operands: command
  traits: privileged
  when:
    -i -s --login --shell: run (Opens a shell with another user's rights)
  instead:
    -e --edit: {does: files, operands: write}
    -i -s --login --shell: {stdin: shell}
  examples: |
    low: sudo tail /var/log/syslog
    high: sudo -u postgres rm -r /srv/data
su runuser:
  does: run (Acts as another user)
  values: -u -s -g
  takes: {-c --command: shell}
  stdin: shell
  instead:
    -u: {operands: command}
  examples: |
    high: su - postgres -c 'dropdb shop'
env:
  does: read
  flags: -i -0 - --ignore-environment
  values: -u --unset
  takes: {-C --chdir: cwd, -S --split-string: shell}
  when:
    -S --split-string: run
  operands: command
  reader: env
  examples: |
    low: env LC_ALL=C sort names.txt
    medium: env
    medium: env LD_PRELOAD=./x.so ls
printenv:
  does: read
  reader: printenv
  examples: |
    low: printenv PATH
    medium: printenv GITHUB_TOKEN
time:
  does: read
  flags: -p -v -l -a --verbose
  values: -f --format
  takes: {-o --output: write}
  operands: command
  examples: |
    low: time du -sh .
timeout gtimeout:
  does: read
  flags: -v --foreground --preserve-status
  values: -s -k --signal --kill-after
  operands: text command
  examples: |
    low: timeout -k 2 10 tail -f app.log
nice ionice:
  does: read
  flags: -t
  values: -n -c --adjustment
  operands: command
  examples: |
    low: nice -n 19 du -sh /srv
arch:
  does: read
  flags: -x86_64 -x86_64h -i386 -arm64 -arm64e -32 -64 -c -h
  values: -arch -d
  takes: {-e: variable}
  operands: command
  traits: single_dash prints_names
  examples: |
    low: arch
    low: arch -arch arm64 uname -m
    high: arch -x86_64 npm publish
setarch:
  does: run
  operands: text command
  examples: |
    high: setarch x86_64 -R npm publish
stdbuf:
  does: read
  values: -i -o -e
  operands: command
  examples: |
    low: stdbuf -oL tail -f app.log
nohup setsid unbuffer chronic caffeinate busybox noglob:
  does: read
  operands: command
  examples: |
    high: nohup rm -rf cache &
watch:
  does: read
  flags: -d -t -c -b -e -g -x --differences --no-title --color
  values: -n --interval
  operands: line
  examples: |
    low: watch -n 2 'kubectl get pods | tail'
xargs:
  does: read
  flags: -0 -r -t -x --null --no-run-if-empty --verbose --replace -p --exit
  attached: -i -l
  values: -I -J -n -L -P -d -s -E --max-args --max-procs --delimiter --max-lines --max-chars
  takes: {-a --arg-file: read}
  operands: command
  reader: xargs
  examples: |
    low: git ls-files | xargs wc -l
    medium: cat list.txt | xargs sort
    forbidden: find /var/backups -mtime +7 | xargs rm
parallel:
  does: run
  values: -j -n -N -S --jobs
  operands: line
  examples: |
    high: ls | parallel -j4 rm -rf {}
taskset:
  does: read
  flags: -c --cpu-list
  operands: text command
  examples: |
    low: taskset -c 0 md5sum disk.img
    medium: taskset -p 3 4021
flock chrt:
  does: run
  values: -w -E
  operands: text command
  examples: |
    high: flock -n /tmp/lock rm -rf cache
strace ltrace valgrind xvfb-run systemd-run fakeroot proxychains torsocks dotenv:
  does: run
  values: -e -o -p -t -u -s
  operands: command
  examples: |
    high: strace -f -e trace=file rm -rf cache
unshare nsenter:
  does: run
  values: -t --target
  operands: command
  stdin: shell
  examples: |
    high: nsenter -t 1 -m
chroot:
  does: run
  stdin: shell
  operands: host command
  examples: |
    high: chroot /mnt rm -rf /opt/app
script:
  does: run
  stdin: prompt
  takes: {-c --command: shell}
  examples: |
    high: script -qc 'rm -rf cache' /dev/null
tmux screen:
  does: run
  commands:
    a|attach|attach-session: prompt
    ls|list-sessions|list-windows|list-panes|has-session: {does: read, flags: -a, values: -t, when: {"*": run}}
    new|new-session|new-window|send-keys|send:
      {does: run, values: -s -t -n -c, operands: line, stdin: prompt, instead: {-d: {stdin: text}}}
  stdin: prompt
  instead:
    -ls: {does: read, operands: text, stdin: text}
    "* -d": {stdin: text}
  examples: |
    low: tmux ls
    high: tmux new -d -s job 'rm -rf cache'
rtk:
  does: read
  flags: -u -v
  operands: command
  commands:
    read: {does: read, flags: -n, values: -l -m --level --max-lines, operands: read}
    proxy: {does: read, operands: command}
    err|test|summary: {does: read, operands: line}
  examples: |
    medium: rtk read .env
    high: rtk test echo 'a; rm -r data'
    low: rtk git status
    high: rtk git push --force
