# Database clients. The statements that they are given are judged like any others.
psql pgcli:
  does: read
  flags: >
    -A -t -x -q -X -w -W -a -e -E -H -1 --csv --tuples-only --no-align --expanded --quiet --no-psqlrc --no-password
    --single-transaction -b -n -z -0 --html --echo-all --echo-queries --echo-errors --echo-hidden --no-readline
    --password
  values: -h -p -U -F -P -v --host --port --username --set --pset -R --field-separator --record-separator
  takes: {-c --command: sql, -f --file: script, -o --output -L: write, -d --dbname: auth}
  operands: auth
  stdin: sql
  dialect: postgres
  when:
    -v=*[!A-Za-z0-9_=]* --set=*[!A-Za-z0-9_=]*: run (Sets a variable that can add to the SQL)
  instead:
    -l --list -V: {does: read, stdin: text}
  examples: |
    low: psql "$DATABASE_URL" -Atc '\dt'
    medium: psql -f migration.sql
    high: echo 'DROP TABLE orders' | psql shop
    high: psql -c '\! rm -rf build'
mysql mariadb mycli:
  does: read
  flags: >
    -N -B -s -t -v -E -r --batch --table --vertical --silent --skip-column-names --password --raw -A -H -X -C -q -n
    -c -U --html --xml --no-auto-rehash --quick --compress --safe-updates --column-names --show-warnings --ssl
    --skip-ssl --no-defaults --unbuffered
  attached: -p
  values: >
    -h -P -u -D -S --host --port --user --database --socket --protocol --login-path
    --defaults-file --defaults-extra-file --ssl-mode --connect-timeout --default-character-set --ssl-ca --ssl-cert
  takes: {-e --execute: sql}
  operands: auth
  stdin: sql
  dialect: mysql
  examples: |
    low: mysql -u app -p shop -e 'SHOW TABLES'
    medium: mysql shop < dump.sql
sqlite3 duckdb:
  does: read
  flags: >
    -header -column -csv -json -line -box -table -markdown -readonly -batch -noheader -bail -list -html -quote -tabs
    -ascii -echo -safe -nofollow -stats
  values: -separator -nullvalue -newline
  takes: {-cmd -c: sql, -init: script}
  operands: read sql
  stdin: sql
  dialect: sqlite
  traits: single_dash
  examples: |
    low: sqlite3 -header app.db .tables 'SELECT count(*) FROM users'
    high: sqlite3 app.db 'DELETE FROM users'
clickhouse cockroach:
  commands:
    client|sql:
      does: read
      flags: --insecure --secure
      values: -h -d -u --host --port --user --database --format --certs-dir
      takes: {-q -e --query --execute: sql, --password --url: auth}
      stdin: sql
    node status|ls: read
  examples: |
    low: clickhouse client -q 'SELECT 1'
    high: cockroach sql -e 'DROP TABLE orders'
clickhouse-client sqlcmd snowsql cqlsh trino:
  does: read
  flags: -E -C -W -b --secure --ssl
  values: -h -S -U -d -u -k -s --host --port --user --database --format --server --catalog --schema --keyspace
  takes: {-q -Q -e --query --execute: sql, -i -f: script, -P --password: auth}
  stdin: sql
  examples: |
    low: clickhouse-client --query 'SELECT count() FROM hits'
    high: cqlsh -e 'DROP KEYSPACE shop'
mongosh mongo:
  does: read
  flags: --quiet --json --norc --tls
  values: --host --port -u --username --authenticationDatabase
  takes: {--eval: mongo, -f --file: script, -p --password: auth}
  operands: auth
  stdin: mongo
  instead:
    "*.js": {does: run, stdin: text}
  examples: |
    low: mongosh shop --eval 'db.orders.find({paid: false}).limit(5)'
    high: mongosh shop --eval 'db.dropDatabase()'
redis-cli valkey-cli:
  flags: -c --tls --raw --no-auth-warning --csv --json --no-raw -2 -3
  values: -h -p -n --user --pattern -s -i -r --count --cacert
  takes: {-a -u --pass: auth}
  traits: ignore_case live
  stdin: subcommand
  instead:
    --scan --bigkeys --memkeys --hotkeys --latency-history --stat --latency:
      does: read
      stdin: text
      traits: prints_names
  commands:
    ping|info|dbsize|get|mget|keys|scan|exists|type|ttl|pttl|strlen|time|role|monitor|lastsave: read
    hget|hmget|hgetall|hkeys|hvals|hlen|hscan|llen|lrange|lindex|scard|smembers|sismember|sscan: read
    zcard|zcount|zrange|zrevrange|zrangebyscore|zscore|xlen|xrange|xrevrange|xinfo|xpending: read
    zrank|zrevrank|zrevrangebyscore|zrangebylex|zlexcount|zscan|zmscore|zrandmember|xread|pfcount: read
    hexists|hstrlen|hrandfield|lpos|srandmember|smismember|sinter|sunion|sdiff|sintercard|randomkey: read
    getrange|getbit|bitcount|bitpos|expiretime|geopos|geodist|geosearch|echo|command|subscribe|psubscribe: read
    json.get|json.mget|json.type|json.objkeys|json.arrlen|ft.search|ft.info|ft._list|ts.get|ts.range|ts.info: read
    config get: {does: read, when: {"*pass* *auth* [*]": secret}}
    client|slowlog|memory|cluster|acl|module list|get|len|usage|stats|info|nodes|whoami|doctor|slots|shards: read
    object|pubsub|latency encoding|freq|idletime|channels|numsub|doctor|latest: read
    flushall|flushdb: destroy (Deletes every key)
    shutdown|replicaof|slaveof|debug: system (Stops the server, or replaces its data)
    acl setuser|deluser: permit
    del|unlink: {does: remove, when: {"{}": destroy (Deletes every key that another command finds)}}
    set|hset|expire|lpush|rpush|incr|publish|config|eval: change
  examples: |
    low: redis-cli -n 2 LLEN jobs
    medium: redis-cli DEL session:1
    high: echo flushall | redis-cli
pg_isready pg_lsclusters pg_config pg_controldata mysqlshow mongostat mongotop:
  does: read
  flags: any
  examples: |
    low: pg_isready -h db
dropdb pg_dropcluster pg_resetwal:
  does: destroy (Deletes a whole database)
  examples: |
    high: dropdb --if-exists shop
createdb vacuumdb reindexdb initdb pgbench:
  does: change
  traits: live
  examples: |
    medium: createdb shop_test
pg_ctl pg_ctlcluster mysqladmin:
  values: -D -h -u -P --host --user --port --socket
  attached: -p
  traits: live
  commands:
    status|ping|processlist|version|extended-status|variables:
      does: read
      attached: -p
      when: {"*": control}
    password: permit
    start|stop|restart|reload|shutdown: control
  examples: |
    low: mysqladmin -u root status
    high: mysqladmin -f drop shop
kafka-topics kafka-topics.sh kafka-consumer-groups kafka-consumer-groups.sh:
  does: change
  values: --bootstrap-server --topic --group --command-config
  flags: --members --state --offsets --all-groups --under-replicated-partitions --unavailable-partitions
  traits: live
  instead:
    --delete --reset-offsets: destroy
    --list --describe: read
  examples: |
    low: kafka-topics --bootstrap-server mq:9092 --list
    high: kafka-topics --bootstrap-server mq:9092 --delete --topic orders
rabbitmqctl rabbitmq-diagnostics:
  values: -p -n
  commands:
    list_*|status|cluster_status|check_*|ping|memory_breakdown: read
    add_user|delete_user|set_permissions|set_user_tags|change_password: permit
  examples: |
    low: rabbitmqctl list_queues
    high: rabbitmqctl purge_queue orders
influx:
  flags: any
  traits: verbs live
  examples: |
    low: influx bucket list
    high: influx bucket delete -n metrics
