# Another user's rights reach files that nodbot cannot tell from harmless ones, so even a read asks.
also: doas
does: unknown
flags: -n --non-interactive -H -u= --user=
options:
  -E -i -s -g= --preserve-env=?: {}
operands: command
examples:
  read unknown: [sudo journalctl -u nginx]
  change unknown: [sudo -n systemctl restart nginx]
