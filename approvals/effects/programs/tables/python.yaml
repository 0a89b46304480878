also: python3 python2 pypy pypy3 py
project: true
flags: -B -E -I -O -q -s -S -u
options:
  -c=: {value: code}
  -m: {operands: command}
operands: script
stdin: code
version: -V
examples:
  read: ["python3 --version", "python3.13 -V"]
  unknown: ["python3 -c 'print(1)'", "python manage.py migrate", "python -m pytest -x", "python3 <<END\nprint(1)\nEND"]
  destroy unknown: ["python -c 'import shutil; shutil.rmtree(1)'"]
  secret unknown: ["python -c 'import os; print(os.environ)'"]
