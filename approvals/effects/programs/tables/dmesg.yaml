does: read
flags: -T --ctime -H --human -k --kernel -l= --level= -f= --facility= -x --decode -e -t -r -P --nopager -w --follow -L --color=? --since= --until= --time-format=
options:
  -C --clear -c --read-clear: {instead: destroy, action: discard}
examples:
  read: ["dmesg -T --level=err,warn"]
  destroy: [dmesg -Tc]
  read unknown: [dmesg -n 1]
