also: exa lsd
does: read
flags: -1 -a -d -h -l -r -R -T --all --git --git-ignore --icons=? --level= --long --sort= --tree
operands: list...
examples:
  read: [eza -la --git]
