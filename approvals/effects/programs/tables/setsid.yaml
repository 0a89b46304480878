# Each changes how, where or as whom its command runs.
also: busybox builtin caffeinate ionice chrt strace ltrace systemd-run nsenter unshare runuser microk8s k3s parallel xvfb-run
help: false
shape: never
options:
  -f -m -i -c= -n= -t= -u= -j= -e= -p= --user --scope: {}
operands: command
examples:
  destroy unknown: [ionice -c3 rm -r build, busybox rm a]
