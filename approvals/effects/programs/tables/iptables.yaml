also: ip6tables
flags: -n --numeric -v --verbose -x --exact --line-numbers -t= --table=
options:
  -L --list -S --list-rules: {instead: read}
  -F --flush -X --delete-chain -Z --zero -D --delete: {instead: destroy, does: destroy}
operands: name
examples:
  read: [iptables -t nat -L -nv, iptables -S INPUT]
  destroy: [iptables -F]
  unknown: [iptables -A INPUT -j DROP]
