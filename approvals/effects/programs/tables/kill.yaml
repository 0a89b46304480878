also: pkill killall
help: false
whole_flags: true
does: change
action: stop
options:
  -0 -1 -HUP -SIGHUP -USR1 -USR2 -STOP -CONT -s= --signal=: {action: run}
flags: -NUM -TERM -KILL -INT -QUIT -SIGTERM -SIGKILL -SIGINT -f -x -u=
operands: name...
examples:
  change: [kill -9 123, pkill -f worker, killall -HUP nginx]
