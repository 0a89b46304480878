whole_flags: true
options:
  -Q -Qe -Qi -Ql -Qo -Qs -Si -Ss: {instead: read}
  -R -Rs -Rn -Rns: {instead: destroy, does: destroy, action: uninstall}
operands: name...
examples:
  read: [pacman -Qi git]
  destroy: [pacman -Rns git]
