# --host, --machine and --root are left out: they pick another system.
does: read
flags: >
  --user --system -t= --type= --state= --failed -a --all -l --full --value -q --quiet --no-pager --no-legend --plain
  -n= --lines= -o= --output= --reverse --no-block --now --no-ask-password
options:
  -p= --property= -P=: {when: {"*environment* *credential*": {does: secret}, "*": {}}}
commands:
  status show cat is-active is-enabled is-failed is-system-running get-default list-*: {does: read, operands: name...}
  show-environment: {does: secret, action: reveal}
  start: {does: change, action: start, operands: name...}
  stop kill: {does: change, action: stop, flags: -s= --signal=, operands: name...}
  reload: {does: change, operands: name...}
  restart try-restart reload-or-restart: {does: change, action: restart, operands: name...}
  enable disable mask unmask daemon-reload reset-failed set-property: {does: change, operands: name...}
  reboot poweroff halt suspend: {does: change, action: stop, shape: never}
  clean revert: {does: destroy, action: discard, operands: name...}
examples:
  read:
    - systemctl status nginx --no-pager -l
    - systemctl --failed
    - systemctl list-units --type=service
    - systemctl show nginx -p MainPID
  read secret: [systemctl show nginx -p Environment]
  secret: [systemctl show-environment]
  change: [systemctl restart nginx, systemctl enable --now nginx]
  read unknown: [systemctl -H example.com status, systemctl edit nginx, systemctl isolate rescue.target]
