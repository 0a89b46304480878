name: payments
connections: 20
