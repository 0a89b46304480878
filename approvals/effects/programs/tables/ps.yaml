# A BSD "e" prints each process's environment. ps retries what it cannot parse as BSD options, dashes or not,
# so flags are listed in the groups that people type, and -T, which clashes with others, is left out.
whole_flags: true
does: read
flags: >
  -ax -axww -e -A -a -f -F -l -H -L -w -ww -ef -eF -Af -efH -eH -efl -elf -eLf -efww -C= -fC= -p= -fp= --pid= --ppid= -u= -fu= -U= --user=
  --sort= --forest --no-headers --no-header --cols= --width=
options:
  -E: {does: secret}
  -o= -eo= -Ao= --format=: {when: {"*env*": {does: secret}, "*": {}}}
operands: text...
words:
  "*env*": {does: secret}
  pid,* user,*: {}
  "*e*": {does: secret, action: reveal}
examples:
  read: [ps aux --sort=-%mem, ps -ef, "ps -eo pid,user,etime,cmd", ps -u deploy, "ps axo pid,etime"]
  read secret: ["ps -E", ps auxe, ps eww 1, ps -o environ]
  read unknown: [ps -auxe, ps -ex, ps -e -T --forest]
