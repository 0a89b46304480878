also: shutdown poweroff halt
help: false
does: change
action: stop
shape: never
flags: -r -h -f -P
operands: text...
examples:
  change: [reboot, shutdown -h now]
