also: .
help: false
operands: script
examples:
  unknown: ["source .venv/bin/activate", ". ./setup.sh"]
  read secret unknown: ["source .env"]
