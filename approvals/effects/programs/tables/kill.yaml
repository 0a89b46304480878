also: pkill killall
help: false
whole_flags: true
does: change
action: stop
flags: -NUM -s= --signal= -TERM -KILL -HUP -INT -QUIT -USR1 -USR2 -STOP -CONT -SIGTERM -SIGKILL -SIGHUP -SIGINT -f -x -u=
operands: name...
examples:
  change: [kill -9 123, pkill -f worker, killall -HUP nginx]
