does: read
shape: inner
flags: -n= --interval= -d --differences=? -t --no-title -c --color
operands: shell
examples:
  read: [watch -n 2 kubectl get pods]
  read destroy: ["watch 'docker rm web'"]
