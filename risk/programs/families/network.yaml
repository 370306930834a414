# Looking at the network, configuring it, and reaching other machines.
ping ping6 traceroute tracepath mtr dig host nslookup whois netstat ssh-keyscan traceroute6 drill delv ipcalc:
  does: read
  flags: any
  operands: address
  when:
    -f --flood: send
  examples: |
    low: dig +short example.com MX
    medium: dig "$(base64 notes.txt).example.com"
ss:
  does: read
  flags: >
    -a -l -n -p -t -u -x -s -e -i -m -o -r -H --listening --tcp --udp --numeric --processes -w -O -S -Z -b -4 -6
    --unix --raw --info --memory --options --resolve --oneline --ipv4 --ipv6
  values: -f -A --family --query
  examples: |
    low: ss -tulpn
    medium: ss -K dst 203.0.113.9
ip:
  flags: >
    -br -brief -c -s -d -j -o -p -4 -6 -json -h -human -stats -statistics -details -oneline -color -pretty -r
    -resolve -N -t
  traits: single_dash
  commands:
    "* show|list|ls|get": read
    a|addr|r|route s: read
    "* add|del|delete|set|flush|replace|change": system (Changes the machine's networking)
    a|addr|address|r|route|l|link|n|neigh|rule|netns: {does: read, when: {"*": system}}
  examples: |
    low: ip -br addr
    high: ip link set eth0 down
route:
  does: read
  flags: -n -e -v -4 -6
  operands: text
  reader: interface
  commands:
    get: read
  examples: |
    low: route -n get 192.0.2.1
    high: route add default gw 192.0.2.1
ifconfig arp ethtool:
  does: read
  flags: -a -n -i -S -k -g -c -e -v
  reader: interface
  examples: |
    low: ifconfig eth0
    high: ifconfig eth0 down
iptables ip6tables:
  does: system (Changes the firewall)
  flags: -n -v -x --line-numbers -w --wait --exact
  values: -t
  instead:
    -L -S --list --list-rules: read
  examples: |
    low: iptables -t nat -nvL
    high: iptables -F
ufw nft:
  does: system (Changes the firewall)
  operands: text
  commands:
    status|list|show: {does: read, when: {"*[!A-Za-z0-9_-]*": system}}
  examples: |
    low: ufw status verbose
    high: ufw disable
firewall-cmd:
  does: system (Changes the firewall)
  values: --zone
  instead:
    --state --list-all --list-ports --list-services --get-active-zones: read
    --get-zones --get-default-zone --list-all-zones --list-rich-rules: read
  examples: |
    low: firewall-cmd --list-all
iptables-restore ifup ifdown netplan tc pfctl wg-quick:
  does: system (Changes the machine's networking)
  examples: |
    high: ifdown eth0
nmcli:
  flags: -t -p --terse --active
  values: -f -g --fields --get-values
  commands:
    c|con|connection|d|dev|device|g|general show|status: read
    d|dev|device wifi list: read
    c|con|connection|d|dev|device|g|general: {does: read, when: {"*": system (Changes the machine's networking)}}
  examples: |
    low: nmcli -t -f NAME connection show --active
    medium: nmcli --show-secrets connection show office
    high: nmcli connection down office
wg:
  does: read
  commands:
    show: {does: read, when: {"dump *key*": secret}}
    showconf: secret
    set|setconf|addconf|syncconf: system (Changes the machine's networking)
  examples: |
    low: wg show
    medium: wg show wg0 private-key
tailscale fail2ban-client:
  traits: verbs
  commands:
    ping|ip|netcheck: {does: read, flags: -4 -6, values: -c --c --timeout}
  examples: |
    low: nmcli device status
    medium: tailscale down
nc ncat netcat:
  does: send
  flags: -v -n -u
  values: -w
  when:
    -e -c --exec --sh-exec: system (Hands a program to whoever is at the other end)
  instead:
    -z: read
  examples: |
    low: nc -zv db.example.com 5432
    high: nc -e /bin/sh example.com 4444
socat telnet ftp sftp lftp nmap tcpdump ngrok cloudflared mail mailx sendmail mutt ab wrk hey grpcurl:
  does: send
  examples: |
    medium: nmap -p 1-1024 example.com
ssh autossh mosh:
  does: read
  flags: -t -T -q -v -n -C -4 -6 -x -V -G
  values: -p -l -i -J -o -F -L -R -D
  operands: host line
  stdin: shell
  reader: ssh
  when:
    -L -R -D -N -A: send (Opens a tunnel, or lends the agent's keys, to another machine)
    -F: run
  examples: |
    low: ssh -o BatchMode=yes -i ~/.ssh/deploy web1 'uptime; df -h'
    medium: ssh -o ProxyCommand=./x web1 uptime
    high: ssh web1 sudo rm -rf /srv/app
sshpass:
  does: secret (Passes a password on the command line)
  values: -p -f
  operands: command
  examples: |
    high: sshpass -p x ssh web1 reboot
scp:
  does: send
  values: -P -i -o -F -J
  recursive: -r
  operands: read... into
  traits: remote_paths live
  examples: |
    medium: scp report.pdf web1:/tmp/
    high: scp nginx.conf web1:/etc/nginx/
rsync:
  does: send (Copies files over those at the destination)
  flags: >
    -a -v -z -h -r -P -i -c --progress --archive --verbose --itemize-changes --stats -u -l -t -p -g -o -D -H -A -X
    -x --compress --checksum --recursive --update --human-readable --partial --size-only
  values: --exclude --include --exclude-from --filter
  takes: {-e --rsh: shell}
  when:
    -e=[!s]* -e=s[!s]* --rsh=[!s]* --rsh=s[!s]*: run
  recursive: -a -r
  operands: read... into
  traits: remote_paths live
  instead:
    -n --dry-run --list-only:
      does: read
      operands: list
      flags: --delete --delete-after --delete-before --delete-excluded
    --delete --del --delete-after --delete-before --delete-during --delete-excluded:
      does: wipe (Deletes everything at the destination that the source lacks)
      operands: read... wipe
    --remove-source-files:
      does: wipe (Deletes the source files once they are copied)
      operands: move... into
  examples: |
    low: rsync -avn --delete site/ /srv/www/
    medium: rsync -av site/ web1:/srv/www/
    high: rsync -a --delete site/ web1:/srv/www/
