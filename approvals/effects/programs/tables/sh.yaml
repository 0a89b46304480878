also: bash dash zsh ksh
does: read
shape: inner
flags: -e -u -x -l --login --norc --noprofile
options:
  -c=: {value: shell}
  -i: {does: unknown}
  -o=: {when: {pipefail errexit nounset: {}}}
operands: script
stdin: shell
examples:
  read: ["bash -lc 'git status'", "sh <<'END'\nls\nEND"]
  read destroy: ["sh -c 'ls; rm x'"]
  read unknown: ["{ head -c 5; sh; } <<< 'echo rm a'", "bash build.sh", "echo ls | sh", "bash -cls 'rm x'", "bash -c \"$command\"", "bash -i -c ls", "bash -lxc true"]
  read destroy unknown: ["sh -c \"rm -r $dir\""]
  read edit destroy: ["sh -c ': > app.log'", "sh -c 'echo > app.log'", "sh -c 'cat a.json | jq . > a.json'", "sh -c 'tr a b < notes > notes'", "sh -c '> app.log'"]
  read edit: ["sh -c ': > pkg/__init__.py; echo >> notes.md; grep errors app.log > errors'"]
