also: podman-compose
flags: -p= --project-name= --profile= --ansi=
options:
  -f= --file=: {value: read, when: {"*:* *@* github.com/*": {does: unknown}, "*": {}}}
local_flags: true
commands:
  ps ls images top port version: {does: read, flags: -a --all -q --quiet --services --status= --filter= --format= --no-trunc --short, operands: name...}
  logs: {does: read, flags: -f --follow --since= --until= -n= --tail= -t --timestamps --no-color --no-log-prefix, operands: name...}
  stats: {does: read, flags: -a --all --no-stream --format=, operands: name...}
  # It fills in the environment and .env.
  config convert:
    does: secret
    action: reveal
    options:
      -q --quiet --services --volumes --profiles --images: {instead: read, action: read}
  exec: {does: read, flags: -T --no-TTY -i --interactive -t --tty -u= --user= --index=, operands: name remote-command}
  run:
    does: change unknown
    flags: -T --rm
    options: {-d -e= --env= -u= --user= -v= --volume= -w= --no-deps: {}}
    operands: name remote-command
  up build:
    does: change unknown
    project: true
    flags: -d --detach --build --no-build --no-deps --no-cache --force-recreate --wait
    options: {--remove-orphans -V --renew-anon-volumes: {does: destroy}}
    operands: name...
  pull pause unpause: {does: change, operands: name...}
  start: {does: change, action: start, operands: name...}
  stop kill: {does: change, action: stop, flags: -t= --timeout=, operands: name...}
  restart: {does: change, action: restart, flags: -t= --timeout= --no-deps, operands: name...}
  down rm: {does: destroy, action: delete, flags: -v --volumes --remove-orphans --rmi= -f --force -s --stop -t= --timeout=, operands: name...}
examples:
  read: [docker-compose ps, docker-compose config --services, docker-compose exec -T db ls]
  secret: [docker-compose config]
  change: [docker-compose restart web]
  destroy: [docker-compose down -v]
