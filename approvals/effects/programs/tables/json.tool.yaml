# As in python -m json.tool.
does: read
flags: --compact --indent= --no-ensure-ascii --sort-keys
operands: read write
examples:
  read unknown: ["python3 -m json.tool a.json"]
  read secret unknown: ["python3 -m json.tool credentials.json"]
