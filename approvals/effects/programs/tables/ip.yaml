# ip takes any prefix of a word, so only these spellings are known: "link s" is set, though "addr s" is show.
whole_flags: true
flags: -4 -6 -s -stats -d -details -br -brief -o -oneline -j -json -p -pretty -c -color -h -human
commands:
  a addr address:
    does: read
    commands:
      s sh show l ls list: &show {does: read, operands: text...}
      add change replace set: &change {does: change, operands: name...}
      d del delete flush: &delete {does: destroy, operands: name...}
  l link r ro route n neigh neighbor neighbour rule maddr netns:
    does: read
    commands: {sh show ls list get: *show, add change replace set: *change, del delete flush: *delete}
examples:
  read: [ip a, ip -br addr show dev eth0, ip route get 10.0.0.1, ip -s link]
  change: [ip link set eth0 down]
  destroy: [ip route flush all]
  unknown: [ip -b commands, ip xfrm state]
  read unknown: [ip l s eth0 down, ip netns exec a ls]
