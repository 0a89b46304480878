does: read
flags: >
  --system --user -m --merge -S= --since= -U= --until= -c= --cursor= --after-cursor= -b=? --boot=? -u= --unit= --user-unit=
  -t= --identifier= -p= --priority= --facility= -g= --grep= --case-sensitive=? -k --dmesg -o= --output= --output-fields=
  -n=? --lines=? -NUM -r --reverse --show-cursor --utc -x --catalog --no-hostname -l --full -a --all -f --follow --no-tail
  -q --quiet --no-pager -e --pager-end -N --fields -F= --field= --list-boots --disk-usage
options:
  --vacuum-size= --vacuum-time= --vacuum-files=: {instead: destroy, action: delete}
  --rotate --flush --sync: {does: change}
operands: text...
examples:
  read: ["journalctl -u nginx --since '1 hour ago' -n 100 --no-pager", journalctl -xeu nginx, journalctl -b -1 -p err]
  destroy: [journalctl --vacuum-time=2d]
  read unknown: [journalctl --cursor-file=x, journalctl --setup-keys]
