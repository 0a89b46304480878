also: nodejs tsx ts-node
project: true
flags: --check --enable-source-maps --no-warnings
options:
  -e= -p= --eval= --print=: {value: code}
operands: script
stdin: code
version: -v
examples:
  read: ["node -v", "node --version"]
  unknown: ["node server.js", "node -e 'console.log(1)'"]
