# Disks, volumes and file systems.
dd:
  does: destroy (Copies raw bytes over its output, with no undo)
  takes: {if=: read, of=: write}
  examples: |
    high: dd if=/dev/zero of=/dev/sda bs=1M
mkfs mkfs.* mke2fs mkswap mkntfs mkdosfs mkexfatfs newfs_hfs newfs_apfs newfs blkdiscard:
  does: destroy (Formats {}, erasing everything on it)
  examples: |
    high: mkfs.xfs -f /dev/sdb1
parted:
  does: destroy (Rewrites the partitions of {})
  flags: -s -m --script
  operands: text
  commands:
    /dev/* print: {does: read, when: {"[!f]* f[!r]*": destroy}}
  instead:
    -l --list: read
  examples: |
    low: parted -s /dev/sda print free
    high: parted /dev/sdb print mklabel gpt
wipefs:
  does: read
  flags: -i -J -p --noheadings
  values: -O --output
  instead:
    -n --no-act: {does: read, flags: -a --all}
    -a -o --all --offset: destroy (Erases the signatures of {}, and so the way to its files)
  examples: |
    low: wipefs /dev/sdb
    high: wipefs --all /dev/sdb
tune2fs:
  does: system (`{name}` works directly on a disk)
  instead:
    -l: read
  examples: |
    low: tune2fs -l /dev/sda1
    high: tune2fs -m 0 /dev/sda1
sgdisk cfdisk:
  does: destroy (Rewrites the partitions or signatures of {})
  instead:
    --print: read
  examples: |
    high: wipefs -a /dev/sdb
fdisk sfdisk gdisk:
  does: destroy (Rewrites the partitions or signatures of {})
  instead:
    -l --list: read
  examples: |
    low: fdisk -l
    high: fdisk /dev/sdb
fsck fsck.* e2fsck xfs_repair resize2fs xfs_growfs growpart badblocks mdadm:
  does: system (`{name}` works directly on a disk)
  instead:
    --detail --examine: read
  examples: |
    high: fsck -y /dev/sda1
losetup:
  does: system (`{name}` works directly on a disk)
  instead:
    -a -l --list --all: read
  examples: |
    low: losetup -a
    high: losetup -d /dev/loop0
hdparm:
  does: system (`{name}` works directly on a disk)
  instead:
    -I -i: read
  examples: |
    low: hdparm -I /dev/sda
    high: hdparm -W0 /dev/sda
cryptsetup nvme:
  does: system (`{name}` works directly on a disk)
  operands: text
  commands:
    status|isLuks|luksUUID|list|smart-log|id-ctrl|id-ns|error-log: read
    luksFormat|erase|luksErase|format|sanitize: destroy (Erases {})
  examples: |
    low: nvme smart-log /dev/nvme0
    high: cryptsetup luksFormat /dev/sdb
mount swapon:
  does: read
  flags: -l -s --show
  values: -t
  when:
    "* -a --all": system (Changes what is mounted)
  examples: |
    low: mount -t ext4
    high: mount -o remount,rw /
umount swapoff:
  does: system (Takes {} out of use)
  examples: |
    high: umount /mnt/data
blkid lvs vgs pvs lvdisplay vgdisplay pvdisplay smartctl dumpe2fs xfs_info:
  does: read
  flags: -a -H -i -A -x -v --health --info --attributes --scan --segments --nosuffix
  values: -o --units -O -S --options --select --separator
  examples: |
    low: smartctl -H /dev/sda
lvremove vgremove pvremove lvreduce pvcreate:
  does: destroy
  examples: |
    high: lvremove -f vg0/data
lvcreate lvextend lvresize vgcreate vgextend:
  does: system
  examples: |
    high: lvextend -L +10G vg0/data
zfs zpool:
  flags: -H -p -r -v -x -P -L
  values: -t -o -s -S -d
  commands:
    list|get|status|iostat|history|diff: read
    destroy:
      does: destroy
      when:
        "*@* *backup*": delete_backups
    rollback|labelclear: destroy
  examples: |
    low: zfs list -t snapshot
    forbidden: zfs destroy tank/db@nightly
btrfs diskutil:
  commands:
    subvolume|filesystem list|show|df|usage: read
    list|info: read
    device|scrub|balance stats|usage|status: read
    subvolume delete: {does: destroy, operands: wipe}
    erase*|zero*|partition*|reformat|secureErase: destroy
  examples: |
    low: diskutil list
    high: diskutil eraseDisk APFS Empty disk2
