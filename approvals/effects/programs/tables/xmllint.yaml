does: read
flags: --format --noout --xpath=
operands: read...
words:
  "*:*": {does: unknown} # an address
examples:
  read: [xmllint --format pom.xml]
