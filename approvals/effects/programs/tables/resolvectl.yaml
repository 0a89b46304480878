also: loginctl coredumpctl networkctl chronyc systemd-analyze
flags: --no-pager
commands:
  status statistics list list-sessions list-users tracking sources blame critical-chain: {does: read}
examples:
  read: [resolvectl status, systemd-analyze blame]
