does: read
flags: -A -c= -i= -e= -l= -n= -s= -t --all-namespaces --container= --context= --namespace= --no-follow --selector= --since= --tail=
operands: name
examples:
  read: [stern web --since 5m]
