does: read
flags: >
  -n --numeric -r --resolve -a --all -l --listening -o --options -e --extended -m --memory -p --processes -i --info -s --summary
  -4 -6 -t --tcp -u --udp -w --raw -x --unix -H --no-header -O --oneline
options:
  -K --kill: {instead: change, action: stop}
operands: text...
examples:
  read: [ss -tulpn, "ss -tn state established '( dport = :443 )'"]
  change: [ss -K dst 10.0.0.1]
  read unknown: [ss -D dump]
