# One process on bbolt. In this folder: copy ../.env.example to .env, fill it in, and run
#   docker compose up -d --build
name: nodbot

services:
  nodbot:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: minimal # or node, for npx servers
    env_file: .env
    environment: # these win over .env
      NODBOT_DATA_DIR: /var/lib/nodbot/data
      NODBOT_HTTP_ADDR: ":8080"
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - ./config:/etc/nodbot:ro
      - state:/var/lib/nodbot
    tmpfs: ["/tmp:mode=1777"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 90s # a running call may take its whole request_timeout

volumes:
  state:
