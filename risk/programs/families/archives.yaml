# Archives and compression.
tar gtar bsdtar:
  does: change (Unpacks an archive over whatever is in the way)
  flags: >
    -z -j -J -v -a -p --gzip --numeric-owner --full-time --auto-compress --lzma --no-anchored --ignore-case --totals
    --gunzip --bzip2 --xz --zstd --verbose --wildcards
  values: --exclude --strip-components
  takes: {-f --file: read, -C --directory: into, --to-command -I --use-compress-program: shell}
  traits: bundled
  when:
    --to-command --checkpoint-action -I --use-compress-program: run
    --remove-files: wipe (Deletes the files once they are archived)
  instead:
    -O --to-stdout: {does: read, when: {-c -r -u --create --append --update --delete: change}}
    -x --extract --get: change (Unpacks an archive over whatever is in the way)
    -c -r -u --create --append --update --delete:
      does: files
      takes: {-f --file: write, -C --directory: list}
      recursive: always
      operands: read
    -t -d --list --diff --compare: {does: read, takes: {-C --directory: list}}
  examples: |
    low: tar tvf release.tar
    medium: tar czf site.tgz public
    high: tar -xzf tool.tgz -C /usr/local
gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd lz4 pigz brotli:
  does: files
  flags: -d -k -f -v -q -r --decompress --keep --robot --uncompress
  takes: {-o: write}
  operands: write
  reader: compress
  instead:
    -c -l -t --stdout --list --test: {does: read, operands: read}
  examples: |
    low: gunzip -c app.log.gz
    medium: gzip app.log
zip:
  does: files
  flags: -q -j -9
  values: -x
  recursive: -r
  when:
    -m --move: wipe (Deletes the files once they are archived)
  operands: write read...
  instead:
    -sf --show-files: {does: read, operands: read}
  examples: |
    medium: zip -r site.zip public
unzip:
  does: change (Unpacks {} over whatever is in the way)
  flags: -q -C -a
  takes: {-d: into}
  operands: read
  instead:
    -l -t -p -c -v -z -Z: read
  examples: |
    low: unzip -l site.zip
    medium: unzip -o site.zip
zipinfo:
  does: read
  flags: any
  examples: |
    low: zipinfo site.zip
7z 7za 7zz unrar rar ar jar cpio:
  commands:
    l|t|tf|tvf: read
    a|x|e|d|u|xf|cf: change (`{name}` writes files)
  examples: |
    low: 7z l site.7z
    medium: 7z x site.7z
