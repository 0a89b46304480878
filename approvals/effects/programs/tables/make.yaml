also: gmake just task rake
project: true
shape: operands
flags: -j=? -k -s --no-print-directory
options:
  -C=: {value: dir}
  -n -B -f=: {}
  --eval= -E=: {value: code}
operands: text...
examples:
  read: ["make --version"]
  unknown: ["make -j4 test", "make -n deploy"]
