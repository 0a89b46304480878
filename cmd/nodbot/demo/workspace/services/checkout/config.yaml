name: checkout
connections: 20
