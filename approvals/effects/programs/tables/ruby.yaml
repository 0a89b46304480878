also: php
project: true
version: -v
options:
  -e= -r=: {value: code}
operands: script
stdin: code
examples:
  read: [ruby -v]
  unknown: ["php -r 'echo 1;'", ruby app.rb]
