also: valkey-cli
help: false
any_case: true
flags: -p= -n= -a= --user= --pass= --no-auth-warning --tls -c --raw --no-raw --csv --json --pattern= --count=
options:
  -h= -s= -u=: {value: server}
  --scan --bigkeys --memkeys --stat --latency: {instead: read}
local_flags: true
commands:
  ? >
    ping info dbsize time role lastsave keys scan exists type ttl pttl randomkey get mget strlen getrange hget hmget hgetall hkeys
    hvals hlen hexists hscan llen lindex lrange scard smembers sismember sscan zcard zcount zscore zrank zrange zrevrange
    zrangebyscore zscan xlen xrange xrevrange xinfo xpending object
  : does: read
    flags: -NUM
    operands: name...
    words:
      "*password* *secret* *token* *credential* *apikey* *api?key* *private?key*": {does: secret}
  slowlog client memory latency cluster pubsub:
    commands:
      get len list info usage stats doctor latest history nodes slots shards channels numsub: {does: read, operands: name...}
  config:
    commands:
      get:
        does: read
        operands: name...
        words:
          maxmemory* append*: {}
          '*pass* *auth* *[*?[]* *\\*': {does: secret}
      set rewrite resetstat: {does: change, operands: name...}
  acl monitor: {does: secret unknown, operands: name...}
  set setex mset incr incrby decr expire persist hset lpush rpush sadd zadd xadd publish save bgsave: {does: change, flags: -NUM, operands: name...}
  del unlink: {does: destroy, action: delete, operands: name...}
  getdel hdel lpop rpop lrem ltrim spop srem zrem xdel xtrim flushdb flushall: {does: destroy, flags: -NUM, operands: name...}
examples:
  read:
    - redis-cli -h cache INFO memory
    - redis-cli lrange jobs 0 -1
    - redis-cli --scan --pattern 'user:*'
    - redis-cli config get maxmemory
  read secret: ["redis-cli CONFIG GET '*'", redis-cli config get requirepass, "redis-cli get stripe_api_key"]
  change: [redis-cli set get 1]
  destroy: [redis-cli FlushAll]
  unknown: [redis-cli, "redis-cli eval 'return 1' 0"]
  read unknown: [redis-cli shutdown --scan]
