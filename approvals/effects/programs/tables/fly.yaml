also: flyctl
flags: -a= --app=
commands:
  status logs releases: {does: read, flags: --no-tail}
examples:
  read: [fly status -a web]
  secret unknown: [fly auth token]
