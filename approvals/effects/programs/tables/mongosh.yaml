# Its language is JavaScript, so only whole, fixed expressions are known.
also: mongo
flags: --quiet --port= -u= --username= -p= --password= --authenticationDatabase= --json=?
options:
  --host=: {value: server}
  --eval=:
    when:
      ? >
        db.stats() db.version() db.serverstatus() db.serverstatus().connections db.currentop() db.getcollectionnames()
        rs.status() sh.status() show?dbs show?databases show?collections
      : {instead: read}
      "*.drop*(* *.delete*(* *.remove(*": {does: destroy}
operands: server
words:
  "*.js *.mongodb": {does: unknown}
examples:
  read: ["mongosh shop --quiet --eval 'db.stats()'", "mongosh --eval 'show dbs'"]
  unknown: [mongosh]
  destroy unknown: ["mongosh --eval 'db.users.drop()'"]
