# Looking at files, and changing them.
ls dir vdir exa eza lsd:
  does: read
  flags: any
  operands: list
  traits: prints_names
  examples: |
    low: ls -la ~/.ssh
? >
  stat du df wc lsattr getfacl namei mountpoint md5sum md5 sha1sum sha256sum sha512sum shasum b2sum cksum sum
  sha224sum sha384sum sha3sum b3sum xxhsum crc32
: does: read
  flags: any
  operands: list
  examples: |
    low: du -sh /var/backups
basename dirname realpath readlink which whereis locate plocate mdfind:
  does: read
  flags: any
  traits: prints_names
  examples: |
    low: cat "$(which pip)"
file:
  does: read
  flags: >
    -b -i -I -L -z -k -s -h --mime --mime-type --mime-encoding --brief -N -E -r -0 --extension --dereference
    --keep-going --uncompress --no-pad
  operands: list
  examples: |
    low: file -b --mime-type logo.png
    medium: file -C -m magic
tree:
  does: read
  flags: >
    -a -d -f -h -i -p -s -u -g -t -r -C -D -F -J -n -N -l -x --du --dirsfirst --gitignore --noreport --prune -v -c
    -U -A -S -Q -q -X --matchdirs --ignore-case --si --inodes --device --filesfirst --info
  values: -L -I -P --filelimit --charset --sort --timefmt
  takes: {-o: write}
  operands: list
  examples: |
    low: tree -L 2 -I node_modules
    medium: tree -o tree.txt
find gfind:
  does: read
  flags: >
    -print -print0 -ls -prune -quit -empty -not -a -and -o -or -depth -xdev -mount -follow -daystart -true -false
    -readable -writable -executable -nouser -nogroup -noleaf -delete -ignore_readdir_race -nowarn -warn -x -s
  values: >
    -name -iname -path -ipath -wholename -regex -iregex -regextype -lname -type -xtype -maxdepth -mindepth -size
    -mtime -mmin -atime -amin -ctime -cmin -newer -anewer -cnewer -newermt -newerct -newerat -user -group -uid -gid
    -perm -links -inum -samefile -fstype -printf -ilname -iwholename -used -context -Btime -Bmin -newerBt -neweraa
    -newermm
  takes: {-fprint -fprint0 -fprintf -fls: write}
  traits: single_dash
  reader: find
  examples: |
    low: find . \( -name '*.py' -o -name '*.md' \) -not -path './.venv/*' -exec wc -l {} +
    medium: find . -name .env -exec cat {} \;
    high: find . -name '*.tmp' -delete
fd fdfind:
  does: read
  flags: >
    -H -I -u -i -s -g -F -a -l -L -p -0 --hidden --no-ignore --glob --full-path --absolute-path -1 -q
    --strip-cwd-prefix --follow --ignore-case --case-sensitive --fixed-strings --list-details --print0
    --unrestricted --no-ignore-vcs --one-file-system --prune --regex
  values: >
    -e -t -d -E -S --extension --type --max-depth --exclude --size --changed-within --changed-before -o -c -j
    --owner --min-depth --exact-depth --newer --older --threads --max-results --and
  reader: fd
  examples: |
    low: fd -e py test
    high: fd -t d cache -x rm -r
cp:
  does: files
  flags: -f -i -n -p -u -v -L -P -T -d --force --preserve --no-clobber --update --verbose --parents
  recursive: -r -R -a --recursive --archive
  takes: {-t --target-directory: into}
  operands: read... into
  instead:
    /dev/null: {operands: text delete}
  examples: |
    medium: cp -r templates build/
    high: cp app.conf /etc/nginx/
    forbidden: cp authorized_keys ~/.ssh/
mv:
  does: files
  flags: -f -i -n -u -v -T --force --no-clobber --verbose
  takes: {-t --target-directory: into}
  operands: move... into
  examples: |
    medium: mv a.txt b.txt
    high: mv /etc/hosts /tmp/
install:
  does: files
  flags: -d -D -p -v
  values: -m -o -g
  takes: {-t: into}
  operands: read... into
  instead:
    -d: {operands: write}
  examples: |
    high: install -m 755 tool /usr/local/bin/
ln link:
  does: change (Makes a link through which another file can be reached)
  takes: {-t: into}
  operands: list... into
  examples: |
    medium: ln -s ../common/config.yml config.yml
    high: ln -sf /opt/node/bin/node /usr/bin/node
rm grm:
  does: files
  flags: -f -i -I -v -d --force --verbose --dir
  recursive: -r -R --recursive
  operands: delete
  examples: |
    medium: rm notes.txt
    high: rm build -fR
    high: rm --rec build
    forbidden: rm /var/backups/db.sql.gz
rmdir unlink trash trash-put:
  does: files
  flags: -p -v
  operands: delete
  examples: |
    medium: rmdir empty
rimraf del-cli premove:
  does: files
  operands: wipe
  examples: |
    high: rimraf dist
shred srm wipe:
  does: destroy (Overwrites {} so that it cannot be recovered)
  values: -n -s
  operands: delete
  examples: |
    high: shred -u notes.txt
truncate:
  does: files
  values: -s -r --size
  operands: delete
  examples: |
    medium: truncate -s 0 app.log
mkdir touch mkfifo fallocate:
  does: files
  flags: -p -v -a -c --parents
  values: -m -d -t -r -l
  operands: write
  examples: |
    medium: mkdir -p build/out
    high: touch /etc/nologin
mktemp:
  does: files
  flags: -d -q -t -u --directory --dry-run
  values: -p --suffix
  attached: --tmpdir
  reader: mktemp
  examples: |
    medium: mktemp -d
tee:
  does: read
  flags: -a -i --append
  operands: write
  reader: cat
  examples: |
    low: ls | tee /dev/stderr
    medium: ls | tee listing.txt
sponge dos2unix unix2dos:
  does: files
  operands: write
  examples: |
    medium: dos2unix run.sh
patch:
  does: change (`{name}` writes files that its arguments need not name)
  flags: -R -N -s -t -l -u
  values: -p -F --strip
  takes: {-i --input: read}
  operands: write read
  instead:
    --dry-run: {does: read, operands: read}
  examples: |
    low: patch --dry-run -p1 -i fix.diff
    medium: patch -p1 -i fix.diff
split csplit rename:
  does: change (`{name}` writes files that its arguments need not name)
  takes: {--filter: shell}
  examples: |
    medium: patch -p1 < fix.diff
vi vim nvim nano emacs ed ex code sudoedit:
  does: run (Opens {} in an editor, which can change it and run commands)
  values: -c
  operands: write
  examples: |
    high: vim /etc/hosts
xattr:
  does: read
  flags: -l -p -r
  operands: list
  examples: |
    low: xattr -l app
    medium: xattr -c app
