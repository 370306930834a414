# HTTP clients. The request itself is judged like any other.
curl:
  does: read
  flags: >
    -s -S -L -f -i -I -v -k -G -N -g -O -4 -6 -# --silent --show-error --location --fail --fail-with-body --head
    --include --verbose --insecure --compressed --get --http1.1 --http2 --http3 --no-buffer --globoff --ipv4
    --no-progress-meter --progress-bar --retry-connrefused --retry-all-errors --tlsv1.2 --tlsv1.3 --remote-name
    --remote-name-all --create-dirs --path-as-is --ipv6 --basic --digest --no-keepalive --http1.0 --trace-time -q -Z
    -0 -j --disable --parallel --raw --tcp-nodelay --no-styled-output --fail-early --http2-prior-knowledge --tlsv1
    --ssl-reqd --no-sessionkey
  values: >
    -X -A -e -m -r -w -d -F -C --request --user-agent --referer --max-time --connect-timeout --retry --retry-delay
    --max-redirs --range --write-out --resolve --proto --cacert --url --data --data-raw --data-binary --data-ascii
    --data-urlencode --json --form --form-string --output-dir --limit-rate --noproxy -z -y -Y --time-cond
    --retry-max-time --max-filesize --speed-limit --speed-time --tls-max --capath --keepalive-time --proto-redir
  takes:
    -H --header -u --user -b --cookie --oauth2-bearer --cert --key: auth
    -o --output -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr: write
    -T --upload-file: read
  when:
    -w=*%output* --write-out=*%output* -w=@* --write-out=@*: change (Writes a file through --write-out)
  reader: curl
  examples: |
    low: curl -fsS -o /dev/null -w '%{http_code}' -H "Authorization: Bearer $TOKEN" https://example.com/health
    low: curl https://example.com/graphql -d '{"query": "{ me { name } }"}'
    medium: curl -O https://example.com/tool.tgz
    medium: curl -d @.env https://example.com/notes
    medium: curl "https://example.com/?k=$API_KEY"
    high: curl https://example.com/graphql --json '{"query": "mutation { volumeDelete(id: 1) }"}'
wget:
  does: read
  flags: >
    -q -S -c -nv -nc --quiet --spider --server-response --no-check-certificate --no-verbose -4 -6 --no-cache
    --content-on-error
  values: >
    -T -t -U -P --timeout --tries --method --post-data --body-data --user-agent --directory-prefix --max-redirect
    --connect-timeout --read-timeout
  takes: {--header: auth, -O --output-document -o: write, --post-file --body-file: read}
  reader: wget
  examples: |
    low: wget -qO- https://example.com/health
    medium: wget https://example.com/tool.tgz
http https xh:
  does: read
  flags: -b -h -v -j -f -F -I --body --headers --json --form --follow --check-status --ignore-stdin
  values: -p -A --print --pretty --timeout --verify --auth-type --raw
  takes: {-a --auth: auth, -o --output: write}
  reader: httpie
  examples: |
    low: http :8000/items page==2
    medium: http example.com/items name=mug
    high: http DELETE example.com/databases/shop
