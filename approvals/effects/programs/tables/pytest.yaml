also: py.test
project: true
help: false
shape: command
flags: -l -q -s -v -x -k= -m= -n= -r= --co --collect-only --color= --cov=? --disable-warnings --durations= --exitfirst --ff --lf --maxfail= --no-cov --no-header --quiet --tb= --timeout= --verbose
operands: list...
examples:
  read unknown: ["pytest -xq tests/test_api.py -k login"]
