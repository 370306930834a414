# Reading and reshaping text.
cat:
  does: read
  flags: any
  operands: read
  reader: cat
  examples: |
    low: cat -n README.md
    medium: cat .env
head tail:
  does: read
  flags: any
  values: -n -c --lines --bytes
  operands: read
  traits: filter
  examples: |
    low: tail -n +2 -f app.log
cut:
  does: read
  flags: any
  values: -d -f -c -b
  operands: read
  traits: filter
  examples: |
    low: cut -d: -f1 /etc/passwd
    medium: cut -d: -f2 /etc/shadow
? >
  tac nl rev fold fmt expand unexpand column paste join comm cmp od hexdump strings pr colrm look tsort base32
  zcat gzcat bzcat xzcat zstdcat lz4cat readelf size otool csvlook csvcut csvstat csvgrep pdfinfo cal
  ncal uuidgen hd wdiff csvjson csvsort csvformat csvjoin lzcat zcmp basenc ptx pdffonts
: does: read
  flags: any
  operands: read
  examples: |
    low: column -t -s, prices.csv
    medium: strings ~/.ssh/id_rsa
tr seq expr factor ts figlet numfmt yes sleep bc clear tput:
  does: read
  flags: any
  examples: |
    low: seq 1 5 | tr '\n' ' '
grep egrep fgrep zgrep zegrep bzgrep xzgrep ggrep:
  does: read
  flags: any
  values: -e -A -B -C -m -d --regexp --exclude --exclude-dir --max-count --context --directories
  takes: {-f --file --include: read}
  pattern: -e -f --regexp --file
  recursive: -r -R -d --recursive --dereference-recursive --directories
  when:
    --filter --view: run
  reader: search
  operands: text read...
  traits: filter
  instead:
    -l -L --files-with-matches: {traits: prints_names}
  examples: |
    low: grep -rn .env src
    medium: grep -e . ~/.ssh/id_rsa
    high: grep -r AKIA ~
rg:
  does: read
  flags: >
    -a -b -c -F -H -I -i -L -N -n -o -P -p -q -S -s -U -u -v -w -x -z -0 -. --hidden --no-ignore --no-ignore-vcs
    --ignore-case --smart-case --case-sensitive --fixed-strings --line-number --no-line-number --column --count
    --count-matches --only-matching --word-regexp --invert-match --multiline --multiline-dotall --pcre2 --json
    --heading --no-heading --with-filename --no-filename --vimgrep --stats --trim --follow --null --text --quiet
    --no-messages --pretty --type-list --files-without-match --max-columns-preview --passthru --search-zip
    --no-config --no-ignore-dot --no-ignore-parent --no-require-git --binary --crlf --byte-offset --line-regexp
    --line-buffered --include-zero --one-file-system --unrestricted --glob-case-insensitive --no-unicode --no-hidden
    --no-follow --no-ignore-global --no-ignore-exclude --no-ignore-files --null-data --no-column --mmap --no-mmap
    --block-buffered --no-context-separator --stop-on-nonmatch --debug
  values: >
    -e -t -T -A -B -C -m -M -d -j -r -E --regexp --type --type-not --type-add --context --after-context --replace
    --before-context --max-count --max-depth --max-columns --max-filesize --color --colors --sort --sortr --encoding
    --context-separator --field-match-separator --field-context-separator --path-separator --engine --threads
    --ignore-file --type-clear --maxdepth
  takes: {-f --file -g --glob --iglob: read, --pre --hostname-bin: script}
  pattern: -e -f --regexp --file
  recursive: always
  reader: search
  operands: text read...
  traits: filter
  instead:
    --files: {operands: list, traits: prints_names}
    -l --files-with-matches: {traits: prints_names}
  examples: |
    low: rg -n --glob '!*.lock' -C2 'fn main'
    medium: rg --pre ./decode.sh secret
ag ack:
  does: read
  flags: >
    -i -l -w -c -Q -n -s -v --hidden --python --js --ruby --literal -L -S -u -U -a -o -r -f -z -H -h --ignore-case
    --smart-case --case-sensitive --word-regexp --files-with-matches --invert-match --only-matching --nogroup
    --noheading --nocolor --column --stats --go --java --ts --php --yaml --html --css --cpp --rust --shell --sql
  values: -A -B -C -G --ignore -g -m -t --ignore-dir --type --context
  recursive: always
  reader: search
  operands: text read...
  examples: |
    low: ag -i todo src
    medium: ack --pager=./x todo
sed gsed:
  does: read
  flags: >
    -n -E -r -s -u -z --quiet --silent --regexp-extended --null-data --posix --separate --unbuffered --sandbox
    --debug
  values: -l --line-length
  attached: -i -I
  in_place: -i -I --in-place
  takes: {-e --expression: sed, -f --file: script}
  pattern: -e -f --expression --file
  operands: sed read...
  examples: |
    low: sed -n '/^def /,/^$/p; s/we/e/g' app.py
    medium: sed -i.bak 's/a/b/' app.py
    medium: sed -n 'w copy.txt' app.py
    high: sed '1e rm -rf build' app.py
awk gawk mawk nawk:
  does: read
  values: -F -v --field-separator --assign
  flags: -b -M -P -c -k --posix --re-interval --traditional --sandbox --bignum
  takes: {-f --file -E: script, -e --source: awk}
  pattern: -f -e --file --source
  in_place: -i
  when:
    -i: run
  operands: awk read...
  traits: filter
  examples: |
    low: awk -F, '$3 > 100 && /a|b/ {print $1 " > " $2}' prices.csv
    medium: awk '{print > "out.txt"}' prices.csv
    high: awk 'BEGIN {system("rm -rf build")}'
sort:
  does: read
  flags: >
    -b -c -C -d -f -g -h -i -m -M -n -r -R -s -u -V -z --zero-terminated --general-numeric-sort --reverse --unique
    --numeric-sort --human-numeric-sort --version-sort --ignore-case --stable --check --dictionary-order
    --ignore-leading-blanks --month-sort --random-sort --merge --ignore-nonprinting --debug
  values: -k -t -S --key --field-separator --parallel -T --temporary-directory --buffer-size
  takes: {-o --output: write, --compress-program: script}
  operands: read
  traits: filter
  examples: |
    low: sort -t, -k2,2nr prices.csv
    medium: sort -uo names.txt names.txt
uniq:
  does: read
  flags: any
  values: -f -s -w
  operands: read write
  traits: filter
  examples: |
    low: uniq -c names.txt
    medium: uniq names.txt unique.txt
xxd:
  does: read
  flags: -p -r -b -u -i -a -e -E -d -ps -plain
  values: -l -s -c -g
  operands: read write
  examples: |
    low: xxd -l 64 logo.png
    medium: xxd -r dump.hex logo.png
shuf iconv base64:
  does: read
  flags: -c -d -D -e -l --decode -r -z --ignore-garbage --echo --repeat
  values: -n -f -t -w --wrap --from-code --to-code --head-count --input-range
  takes: {-o --output: write, -i: read}
  operands: read
  examples: |
    low: iconv -f latin1 -t utf8 old.txt
    medium: shuf -o deck.txt deck.txt
diff colordiff zdiff diff3:
  does: read
  flags: any
  values: -x -I -U -W --exclude
  recursive: -r --recursive
  when:
    --diff-program: run
  operands: read
  examples: |
    low: diff -ru old new
sdiff:
  does: read
  flags: -s -b -i -l -W
  values: -w
  takes: {-o --output: write}
  operands: read
  examples: |
    low: sdiff -s a b
less more zless zmore xzless bzless bat batcat:
  does: read
  flags: >
    -N -R -S -F -X -n -p -A -i --plain --paging --style --color -M -I -E -K -s -f -P --number --show-all --theme
    --wrap --chop-long-lines
  values: -r -l --line-range --language
  takes: {-o -O --log-file: write}
  when:
    "+*[!0-9GF]": run
  operands: read
  examples: |
    low: less -N +G app.log
    medium: less '+!id' app.log
man apropos whatis tldr info:
  does: read
  flags: -k -f -w -a -K --where --apropos
  examples: |
    low: man 5 crontab
    medium: man -P ./pager ls
jq gojq jaq:
  does: read
  flags: any
  values: --indent
  takes: {-f --from-file: read}
  pattern: -f --from-file
  when:
    "env env[!a-z_]* *[!a-z_./-]env *[!a-z_./-]env[!a-z_]* *$ENV*":
      secret (Prints environment variables, which often hold credentials)
  operands: text read...
  examples: |
    low: jq -r '.jobs[].env' ci.json
    medium: jq -n env
yq:
  does: read
  flags: >
    -r -P -C -M -N -e -n -y -c -j --prettyPrint --raw-output -S -Y --no-doc --null-input --exit-status
    --unwrapScalar --tojson --yaml-output --compact-output --sort-keys
  values: -o -p -I --output-format --input-format --indent
  in_place: -i --inplace --in-place
  when:
    "*load(* *load_*(* *env(*": secret (`{name}` reads other files or variables)
  operands: read
  examples: |
    low: yq '.services | keys' compose.yml
    medium: yq -i '.replicas = 2' values.yaml
xmllint:
  does: read
  flags: --format --noout --valid --html --nonet --noblanks --recover --c14n --nowarning --huge
  values: --xpath --schema
  takes: {-o --output: write}
  operands: read
  examples: |
    low: xmllint --noout pom.xml
cloc tokei scc:
  does: read
  flags: --by-file --json -f --files --by-file-by-lang --no-cocomo
  values: --exclude-dir -e -s -t --exclude --exclude-ext --exclude-lang --include-lang --type
  operands: list
  examples: |
    low: cloc --exclude-dir=node_modules .
objdump nm:
  does: read
  flags: >
    -g -u -d -D -h -p -t -T -x -s -S -C -f -r -R -l -n -a -A -w --demangle --defined-only --undefined-only --dynamic
    --disassemble --size-sort
  operands: read
  examples: |
    low: objdump -d a.out
identify exiftool ffprobe mediainfo:
  does: read
  flags: >
    -verbose -show_format -show_streams -hide_banner -json -s -a -G -G1 -n -S -ping -show_chapters -count_frames
    -pretty
  values: -format -v -of -print_format -show_entries -select_streams -loglevel
  takes: {-i: read}
  traits: single_dash
  operands: read
  examples: |
    low: ffprobe -v error -show_format clip.mp4
    medium: exiftool -all= photo.jpg
gron diffstat pv glow:
  does: read
  flags: -u -m -s -l -p -t -e -r -b -q -w --ungron --values
  operands: read
  examples: |
    low: gron package.json
    medium: diffstat -o summary.txt fix.diff
xsv qsv:
  flags: -n -i -s -c -R -N --no-headers --everything
  values: -d -l --delimiter
  takes: {-o --output: write}
  commands:
    count|headers|stats|table|select|search|slice|sort|frequency|sample|flatten|fmt|join|cat:
      does: read
      operands: read
  examples: |
    low: xsv stats sales.csv
    medium: xsv sort -o sales.csv sales.csv
pdftotext:
  does: files
  flags: -layout -raw -q -nopgbrk
  values: -f -l -enc
  operands: read write
  traits: single_dash
  instead:
    "[-]": read
  examples: |
    low: pdftotext -layout report.pdf -
    medium: pdftotext report.pdf
datamash:
  does: read
  flags: -s -H -W -i --sort --headers --header-in --header-out
  values: -t -g -R --group
  examples: |
    low: datamash -t, mean 2
    medium: datamash -s --sort-cmd=./x -g 1 sum 2
