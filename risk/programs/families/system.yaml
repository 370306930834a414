# The machine: what it is, and its settings.
? >
  uname whoami id groups who w users last uptime free vmstat iostat mpstat nproc lscpu lsmem lsblk
  lspci lsusb lsmod lshw lsb_release findmnt getconf locale tty logname sw_vers vm_stat system_profiler getenforce
  sestatus modinfo ipcs lslocks lsns systemd-cgls getcap systemd-cgtop systemd-detect-virt lsinitramfs quota lsfd
  lsirq nstat acpi lastb lsscsi jps jstat lsdev
: does: read
  flags: any
  when:
    -dump: change
    -J: run
  traits: prints_names
  examples: |
    low: uname -a; free -h; lsblk -f
pidstat:
  does: read
  flags: any
  reader: pidstat
  examples: |
    low: pidstat -u 1 3
    high: pidstat -e rm -rf cache
date gdate:
  does: read
  flags: -u -R -j --utc --iso-8601 --rfc-3339 --rfc-email -n --universal --debug
  attached: -I
  values: -d -r -v --date --reference -s --set
  traits: prints_names
  when:
    -s --set [0-9]*: system (Sets the system clock)
  examples: |
    low: date -u -d yesterday +%F
    high: date -s '2020-01-01'
hostname:
  does: read
  flags: -f -s -i -I -d -A --fqdn -a --all-ip-addresses --ip-address --all-fqdns --domain
  traits: prints_names
  when:
    "*": system (Renames the machine)
  examples: |
    low: hostname -I
    high: hostname web9
getent:
  does: read
  values: -s --service
  when:
    shadow gshadow: secret
  examples: |
    low: getent hosts example.com
    medium: getent shadow
dmesg:
  does: read
  flags: >
    -T -H -w -k -x -e --ctime --human --follow --color -t -L -r -u -d -P -W --notime --kernel --decode --reltime
    --nopager --raw
  values: -l -f --level --since --facility --time-format
  examples: |
    low: dmesg -T --level=err
    medium: dmesg -C
sysctl:
  does: read
  flags: -a -n -e -A -N -b --values --names
  values: -r --pattern
  when:
    -w -p --system --load *=*: system (Changes the kernel's settings)
  examples: |
    low: sysctl vm.swappiness
    high: sysctl vm.swappiness=1
hostnamectl timedatectl localectl loginctl resolvectl networkctl coredumpctl systemd-analyze:
  does: read
  flags: --no-pager
  commands:
    status|show|list|list-*|show-*|query|info|blame|critical-chain|timesync-status: read
    set-*: system
  examples: |
    low: timedatectl
    high: timedatectl set-timezone UTC
reboot shutdown poweroff halt init telinit kexec:
  does: system (Shuts the machine down or restarts it)
  examples: |
    high: shutdown -h now
modprobe insmod rmmod setenforce update-grub grub-install csrutil nvram hwclock:
  does: system
  examples: |
    high: setenforce 0
update-alternatives ldconfig:
  does: system
  instead:
    -p --print-cache --list --display --query --get-selections: read
  examples: |
    low: ldconfig -p
    high: update-alternatives --set java /opt/jdk/bin/java
nvidia-smi:
  does: read
  flags: -L -q -l --query-gpu --query-compute-apps --format
  values: -i -d
  when:
    "*[!0-9]*": change
  examples: |
    low: nvidia-smi --query-gpu=name --format=csv
    medium: nvidia-smi --gpu-reset
defaults:
  commands:
    read|domains: read
  examples: |
    low: defaults read com.apple.dock
lastlog faillock:
  does: read
  values: -u -t -b --user
  examples: |
    low: lastlog -u deploy
    medium: lastlog -C -u deploy
sar:
  does: read
  flags: -A -b -B -d -q -r -S -u -w -W -p -h
  values: -n -f -s -e -P
  takes: {-o: write}
  examples: |
    low: sar -u 1 3
dmidecode numastat lsipc lslogins finger pinky hostid runlevel aa-status duf dust procs:
  does: read
  flags: -a -b -c -h -m -r -u -A -f -j
  values: -t -s -d -n
  examples: |
    low: dmidecode -t memory
chronyc ntpq:
  flags: -p -n -v
  does: read
  commands:
    tracking|sources|sourcestats: {does: read, when: {"*": change}}
  examples: |
    low: chronyc tracking
sensors zramctl:
  does: read
  flags: -A -j -u
  examples: |
    low: sensors -A
    medium: zramctl --reset /dev/zram0
stty:
  does: read
  flags: -a -g
  when:
    "[!s]* s[!i]*": change (Changes the terminal's settings)
  examples: |
    low: stty size
    medium: stty -echo
