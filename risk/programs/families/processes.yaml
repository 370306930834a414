# Processes, services and schedules.
ps:
  does: read
  flags: any
  values: -o -O -p -u -U -C -g -G -t -q --format --sort --pid --ppid --user
  traits: prints_names
  reader: processes
  examples: |
    low: ps -eo pid,etime -u deploy
    medium: ps eww
pstree pgrep pidof pmap pwdx top htop iotop atq:
  does: read
  flags: any
  traits: prints_names
  examples: |
    low: ps -o rss= -p "$(cat app.pid)"
lsof:
  does: read
  flags: any
  traits: prints_names
  examples: |
    low: lsof -nP -iTCP:8000
fuser:
  does: read
  flags: -v -m -u
  values: -n
  when:
    -k --kill: control (Kills whatever is using {})
  examples: |
    low: fuser -v 8000/tcp
    medium: fuser -k 8000/tcp
kill:
  does: read
  flags: any
  when:
    "1": system (Signals the first process, which everything else depends on)
  reader: kill
  examples: |
    low: kill -0 4242
    medium: kill -9 4242
    high: kill -9 -1
pkill killall:
  does: control (Ends every process that matches {})
  when:
    "*sayso*": self
  examples: |
    medium: pkill -f 'vite dev'
    forbidden: pkill -f sayso
renice disown bg fg:
  does: control
  examples: |
    medium: renice 10 4242
systemctl:
  does: read
  flags: >
    -a -l -q --all --full --user --system --no-pager --no-legend --failed --plain --quiet --value --now
    --reverse -r --recursive --show-types --with-dependencies --after --before --no-ask-password
  values: -t -p -n -o --type --state --property --lines --output -P
  traits: live
  commands:
    show: {does: read, when: {-p=*Environment* -P=*Environment* --property=*Environment*: secret}}
    status|cat|is-*|list-*|get-default: read
    reboot|poweroff|halt|kexec|rescue|emergency|isolate|suspend|set-default: system
    stop|disable|mask|kill:
      does: control (Stops {}, or keeps it from starting)
      when:
        "sayso*": self
        ssh sshd ssh.* sshd.* firewalld ufw auditd apparmor network*:
          system (Stops a service that guards or connects the machine)
    start|restart|reload|try-restart|reload-or-restart|enable|unmask|daemon-reload|reset-failed: control
  examples: |
    low: systemctl --user status worker --no-pager
    medium: systemctl restart nginx
    high: systemctl disable --now firewalld
service rc-service:
  commands:
    "*/* *": run
    "[a-z]* status": read
    "* start|stop|restart|reload": control
  instead:
    --status-all: read
  examples: |
    low: service nginx status
    medium: service nginx stop
journalctl:
  does: read
  flags: >
    -a -b -e -f -k -l -q -r -x -n --boot --follow --no-pager --reverse --user --system --utc --dmesg --disk-usage
    --list-boots -m --no-hostname --pager-end --no-full --full --catalog --all --quiet --lines --no-tail --merge
    --header --verify --list-catalog -N
  values: >
    -u -p -o -t -g -S -U --unit --since --until --priority --output --grep --identifier --user-unit -F -D -c
    --output-fields --facility --field --directory --cursor --after-cursor --namespace --case-sensitive
  when:
    --vacuum-time --vacuum-size --vacuum-files: destroy (Deletes system logs)
  examples: |
    low: journalctl -u nginx --since '1 hour ago' -n 50
    high: journalctl --vacuum-time=1d
supervisorctl launchctl pm2 monit sv:
  values: -c --lines
  flags: -f --nostream --err --out --raw
  commands:
    status|list|ls|logs|tail|show|describe|print|summary|pid: read
    jlist|prettylist|env: secret
    start|stop|restart|reload|delete|load|unload|kickstart|bootout|update|reread: control
  examples: |
    low: pm2 logs api --lines 50 --nostream
    medium: supervisorctl restart all
crontab:
  does: system (Replaces every scheduled job of the user)
  values: -u
  when:
    -r: destroy (Deletes every scheduled job of the user)
  instead:
    -l: read
  examples: |
    low: crontab -l -u deploy
    high: crontab -r
at batch:
  does: run (Schedules commands to run later, unasked)
  stdin: shell
  examples: |
    high: echo 'rm -rf cache' | at midnight
nginx apachectl apache2ctl httpd sshd haproxy:
  does: control
  values: -c -f
  instead:
    -s -k start stop restart graceful*: control
    -t -T -v -V -S configtest: read
  examples: |
    low: nginx -t
    medium: nginx -s reload
logrotate:
  does: change
  flags: -v -f
  instead:
    -d --debug: read
  examples: |
    low: logrotate -d /etc/logrotate.conf
    medium: logrotate -f /etc/logrotate.conf
logger wall:
  does: change
  examples: |
    medium: logrotate -f /etc/logrotate.conf
