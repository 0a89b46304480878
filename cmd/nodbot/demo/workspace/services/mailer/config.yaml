name: mailer
connections: 20
