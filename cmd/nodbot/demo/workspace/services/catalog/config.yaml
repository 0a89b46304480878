name: catalog
connections: 20
