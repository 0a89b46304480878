does: read
bare: read secret
shape: inner
flags: "-0 --null"
options:
  -C= --chdir=: {value: dir}
  -i -u= --ignore-environment --unset=: {does: unknown}
operands: command
examples:
  read: ["env LC_ALL=C ls"]
  read secret: ["env", "env | grep AWS", "env LANG=C", "env -C ~/.aws cat credentials"]
  read unknown: ["env LD_PRELOAD=x.so ls"]
  read secret unknown: ["env -S'rm x'"]
