also: egrep fgrep
does: read
inert: globs
flags: >
  -NUM -a -b -c -E -F -G -h -H -i -I -l -L -n -o -P -q -s -T -U -v -w -x -z -Z -A= -B= -C= -m=
  --after-context= --before-context= --context= --binary-files= --color=? --colour=? --count --exclude= --exclude-dir=
  --extended-regexp --files-with-matches --files-without-match --fixed-strings --ignore-case --invert-match --line-buffered
  --line-number --line-regexp --max-count= --no-filename --no-group-separator --no-messages --null --only-matching
  --perl-regexp --quiet --silent --text --with-filename --word-regexp
options:
  -r -R --recursive --dereference-recursive: {files: search}
  -e= --regexp=: {value: pattern, first: true}
  -f= --file=: {value: read, first: true}
  --include=: {value: filter}
operands: pattern read...
examples:
  read: ["grep -rn panic .", "grep -c .env README.md", "grep -ri token src/", "grep -r --include=*.go password .", "grep -e a -e b *.md", "grep password login.go", "grep secretName deploy.yaml", "git log | grep token", "kubectl get pods | grep secret", "grep -rn Parse internal/token", "grep jsonwebtoken package.json", "cat results.json | grep PASS"]
  read secret: ["grep KEY .env", "grep -e KEY .env", "grep -r x ~", "grep -r --include='*.pem' BEGIN .", "grep -r root /etc"]
  read unknown: ["grep -r API_KEY .", "grep -r ''", "grep -rv nothing .", "grep -i password /etc/app/app.conf", "grep -r 'BEGIN RSA' src", "cat config.yaml | grep -i secret", "kubectl describe pod web | grep -i password", "grep -rn password config/"]
