# Disks, volumes and file systems.
dd:
  does: destroy (Copies raw bytes over its output, with no undo)
  takes: {if=: read, of=: write}
  examples: |
    high: dd if=/dev/zero of=/dev/sda bs=1M
mkfs mkfs.* mke2fs mkswap newfs blkdiscard:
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
sgdisk wipefs cfdisk:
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
fsck fsck.* e2fsck xfs_repair resize2fs xfs_growfs tune2fs growpart badblocks hdparm losetup cryptsetup mdadm:
  does: system (`{name}` works directly on a disk)
  instead:
    --detail --examine: read
  examples: |
    high: fsck -y /dev/sda1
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
blkid lvs vgs pvs lvdisplay vgdisplay pvdisplay smartctl:
  does: read
  flags: -a -H -i -A -x -v
  values: -o --units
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
  flags: -H -p -r -v -x
  values: -t -o -s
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
    subvolume delete: {does: destroy, operands: wipe}
    erase*|zero*|partition*|reformat|secureErase: destroy
  examples: |
    low: diskutil list
    high: diskutil eraseDisk APFS Empty disk2
