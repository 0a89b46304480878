does: read
flags: "-0 -r -t -x -n= -L= -P= -s= -d= --null --no-run-if-empty --verbose --max-args= --max-procs= --delimiter="
options:
  -I=: {value: text}
  -a= --arg-file=: {value: read}
operands: command
examples:
  read: ["find . -name '*.go' | xargs grep -n panic", "git ls-files | xargs wc -l", "ls | xargs -I{} echo {}", "echo a b | xargs"]
  read unknown: ["cat list | xargs cat", "ls | xargs sort", "ls | xargs -I{} sh -c 'echo {}'"]
  read secret: ["find . -name '*.pem' | xargs cat", "xargs -a .env"]
  read destroy: ["find . -name '*.o' -print0 | xargs -0 rm"]
