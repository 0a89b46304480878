# --host and --config are left out: they pick another daemon or identity.
also: podman nerdctl
flags: --context=
local_flags: true
commands:
  ps images: &list
    does: read
    flags: -a --all -f= --filter= --format= -n= --last= -l --latest --no-trunc -q --quiet -s --size --digests
    operands: name...
  logs: &logs {does: read, flags: -f --follow --since= --until= -n= --tail= -t --timestamps --details, operands: name}
  stats: &stats {does: read, flags: -a --all --no-stream --no-trunc --format=, operands: name...}
  top diff: &one {does: read, operands: name}
  port: {does: read, operands: name text}
  info version: &info {does: read, flags: -f= --format=}
  events: &events {does: read, flags: -f= --filter= --format= --since= --until=}
  history: &history {does: read, flags: -H --human -q --quiet, options: {--no-trunc --format=: {does: secret}}, operands: name}
  # It prints the environment, unless a template keeps away from the whole object (. and $) and from its config.
  inspect: &inspect
    does: secret
    action: reveal
    flags: -s --size --type=
    options:
      -f= --format=:
        when:
          "{{.config.image}} {{.config.user}} {{json?.config.labels}}": {instead: read, action: read}
          "*.[^a-z]* *$* *.config* *config[^.]* *env* *spec* *createcommand*": {does: secret}
          "*{{*": {instead: read, action: read}
          "*": {does: secret}
    operands: name...
  exec: &exec
    does: read
    flags: -i --interactive -t --tty -u= --user=
    options:
      -w= --workdir= -e= --env= -d --detach --privileged: {does: unknown}
    operands: name remote-command
  run: &run
    does: change unknown
    flags: -i --interactive -t --tty --rm
    options:
      -d --detach -v= --volume= -w= --workdir= -e= --env= --env-file= -p= --publish= -u= --user= --name= --network= --platform=: {}
    operands: name remote-command
  start: &start {does: change, action: start, operands: name...}
  pause unpause: {does: change, operands: name...}
  stop kill: &stop {does: change, action: stop, flags: -t= --time= --timeout= -s= --signal=, operands: name...}
  restart: &restart {does: change, action: restart, flags: -t= --time= --timeout=, operands: name...}
  pull tag: &pull {does: change, flags: -q --quiet --platform=, operands: name...}
  push: &push {does: change, action: push, operands: name}
  rm rmi: &remove {does: destroy, action: delete, flags: -f --force -v --volumes -a --all --filter=, operands: name...}
  build: {does: unknown, action: run, project: true, flags: -t= --tag= -f= --file= --no-cache --pull -q --target= --platform=, operands: name}
  container:
    commands: {ls list ps: *list, logs: *logs, stats: *stats, top diff port: *one, run: *run, inspect: *inspect, exec: *exec, start: *start, stop kill: *stop, restart: *restart, rm remove prune: *remove}
  image:
    commands: {ls list: *list, history: *history, inspect: *inspect, pull tag: *pull, push: *push, rm remove prune: *remove}
  network volume context node:
    commands:
      ls list ps show: *list
      inspect: {does: read, flags: -f= --format=, operands: name...}
      create connect disconnect use: {does: change, operands: name...}
      rm remove prune: *remove
  service stack:
    commands: {ls ps services: *list, logs: *logs, inspect: *inspect, rm: *remove}
  system builder buildx:
    commands: {ls: *list, version: *info, df: {does: read, flags: -v --verbose --format=}, info: *info, events: *events, prune: *remove}
  secret config:
    commands: {ls: *list, inspect: {does: secret, operands: name...}, rm: *remove}
  swarm:
    commands: {join-token unlock-key: {does: secret, operands: name}, leave: {does: destroy, flags: -f --force}}
  compose: {like: docker-compose}
examples:
  read:
    - "docker logs --follow=true --timestamps=false web"
    - "docker logs $(docker ps -q | head -1)"
    - docker ps -a --format '{{.Names}}'
    - docker logs --tail 50 -f web
    - docker inspect -f '{{.State.Status}} {{json .Mounts}}' web
    - docker exec -it web ls /srv
    - docker compose -f compose.prod.yml logs -f web
    - podman system df
  secret:
    - docker inspect web
    - docker container inspect -f '{{json .}}' web
    - docker inspect --format '{{.Config.Env}}' web
    - docker inspect -f '{{.Id}}' -f json web
  read secret: [docker exec web printenv]
  change: [docker restart web]
  destroy: [docker system prune -af, docker volume rm data]
  read unknown: ["docker -H tcp://example.com ps", docker top web e]
  read change unknown: ["docker run --rm alpine ls"]
