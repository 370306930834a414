# Making, restoring and deleting backups.
pg_basebackup mysqldump mariadb-dump mongodump mongoexport:
  does: change (`{name}` copies a whole database)
  values: -h -p -U -d -t -n
  takes: {-f --file --result-file --out: write}
  instead:
    --schema-only --no-data:
      does: read
      flags: -O -x --no-comments --skip-comments --routines --triggers --no-owner --no-privileges
      values: -u
  examples: |
    low: pg_dump --schema-only shop
    medium: pg_dump shop > /var/backups/shop.sql
pg_dump pg_dumpall:
  does: change (`{name}` copies a whole database)
  flags: -O -x -w --no-owner --no-privileges --no-acl --no-comments
  values: -h -p -U -d -t -T -n -N --host --port --username --dbname --table --schema
  takes: {-f --file: write}
  instead:
    -s --schema-only: read
  examples: |
    low: pg_dump -s -t orders shop
    medium: pg_dump -s -f schema.sql shop
pg_restore mongorestore mongoimport:
  does: destroy (Loads a dump over what the database holds)
  instead:
    -l --list: read
  examples: |
    low: pg_restore --list shop.dump
    high: pg_restore --clean -d shop shop.dump
restic borg borgmatic kopia duplicity velero pgbackrest barman wal-g tmutil snapper duplicacy pg_probackup:
  flags: --json --compact --last --short --details --no-lock --no-cache -l
  values: -r -n --repo --stanza --tag --host --latest --namespace --password-file --path --mode --output -o
  when:
    -o=*command* -o=*program* -o=*args*: run
  commands:
    snapshots|list|ls|info|stats|check|find|diff|status|version: read
    list-backup*|show-backup|backup-list|listbackups|collection-status: read
    backup|restore|schedule|snapshot get|describe|logs|list: read
    forget|prune:
      does: delete_backups
      flags: --prune --list
      values: --keep-last --keep-daily --keep-weekly --keep-monthly
      instead: {--dry-run: read}
    "... delete*|expire|compact|remove-*|*-delete|thinlocalsnapshots": delete_backups
    restore|extract|recover|backup-fetch: destroy (Restores a backup over what is there)
    backup|create|init|backup-push: change
  examples: |
    low: restic -r /srv/repo snapshots
    forbidden: restic forget --keep-last 1 --prune
    forbidden: velero backup delete nightly
rclone s3cmd mc azcopy:
  flags: -v -P -R --progress --recursive -H -l --human-readable --dirs-only --files-only --fast-list
  traits: remote_paths
  when:
    "*ssh=* *command=*": run (The remote's name holds a command)
  commands:
    ls|lsd|lsl|lsf|lsjson|size|du|about|tree|listremotes|check|version|list|stat|md5sum|sha1sum|info: read
    delete|deletefile|purge|rm|rb|del|remove|cleanup:
      does: destroy
      operands: delete
      instead: {--dry-run: {does: read, operands: text}}
    sync|mirror:
      does: wipe (Makes the destination match the source, deleting the rest)
      instead:
        --dry-run: read
    copy|copyto|cp|put|get|move|mv: {does: send, operands: read... into}
    config: secret
  examples: |
    low: rclone lsd store:
    high: rclone sync site store:site
    forbidden: rclone purge store:backups/2023
tarsnap:
  does: change
  values: -f
  instead:
    -d --nuke: delete_backups
    --list-archives -t: read
  examples: |
    forbidden: tarsnap -d -f nightly
timeshift rdiff-backup:
  does: change
  instead:
    --delete --delete-all --remove-older-than: delete_backups
    --restore: destroy (Restores a backup over what is there)
    --list --list-increments: read
  examples: |
    forbidden: timeshift --delete-all
