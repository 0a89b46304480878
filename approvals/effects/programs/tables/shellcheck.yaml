does: read
flags: -e= -f= -s= -S= --exclude= --format= --severity= --shell=
operands: read...
examples:
  read: [shellcheck -S warning run.sh]
