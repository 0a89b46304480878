# Two replicas on Redis. In this folder: copy ../.env.example to .env, fill it in,
# add REDIS_PASSWORD from `openssl rand -hex 24`, and run
#   docker compose -f compose.redis.yaml up -d --build
name: nodbot

x-replica: &replica
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    target: minimal # or node, for npx servers
  env_file: .env
  environment: # these win over .env
    NODBOT_DATA_DIR: /var/lib/nodbot/data # for the audit key, if .env has none, and a note of what Redis held
    NODBOT_HTTP_ADDR: ":8080"
    REDIS_URL: "redis://:${REDIS_PASSWORD:?add REDIS_PASSWORD to .env}@redis:6379/0"
  volumes:
    - ./config:/etc/nodbot:ro
    - state:/var/lib/nodbot # shared, since either replica may run a call on the workspace
  tmpfs: ["/tmp:mode=1777"]
  networks: [default, store]
  depends_on:
    redis: {condition: service_healthy}
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 90s # a running call may take its whole request_timeout

services:
  nodbot-a:
    <<: *replica
    ports: ["127.0.0.1:8080:8080"]
  nodbot-b:
    <<: *replica
    ports: ["127.0.0.1:8081:8080"]
  redis:
    image: redis:7.4-alpine
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory, 1gb, --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: "${REDIS_PASSWORD}"
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
      start_period: 60s
    user: redis
    volumes: ["redis:/data"]
    networks: [store]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

networks:
  store: {internal: true}

volumes:
  state:
  redis:
