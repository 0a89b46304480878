flags: -a= --app=
commands:
  logs ps releases apps status: {does: read, flags: -n= -t --num= --tail}
  "config config:get auth:token pg:credentials:url": {does: secret, operands: name...}
examples:
  read: [heroku logs --tail -a web]
  secret: [heroku config -a web]
  destroy unknown: ["heroku pg:reset"]
