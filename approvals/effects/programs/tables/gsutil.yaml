flags: -m -q
commands:
  ls du stat: {does: read, flags: -h -l -r -s, operands: name...}
  rm rb: {does: destroy, action: delete, flags: -a -f -r, operands: name...}
examples:
  read: ["gsutil ls -l gs://backups"]
  destroy: ["gsutil -m rm -r gs://backups"]
