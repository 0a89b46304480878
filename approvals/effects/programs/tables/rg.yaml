does: read
flags: >
  -0 -a -b -c -F -H -i -I -l -L -n -N -o -p -P -q -s -S -U -v -w -x -A= -B= -C= -d= -j= -m= -M= -r= -t= -T=
  --after-context= --before-context= --context= --case-sensitive --color= --column --count --count-matches --files-with-matches
  --files-without-match --fixed-strings --follow --heading --no-heading --ignore-case --invert-match --json --line-number
  --no-config --no-line-number --max-columns= --max-columns-preview --max-count= --max-depth= --max-filesize= --multiline --multiline-dotall --no-filename
  --no-messages --null --only-matching --pcre2 --pretty --quiet --replace= --smart-case --sort= --sortr= --stats --text --trim
  --type= --type-not= --type-list --vimgrep --with-filename --word-regexp --line-regexp
options:
  -e= --regexp=: {value: pattern, first: true}
  -f= --file=: {value: read, first: true}
  -g= --glob= --iglob=: {value: filter}
  -u -. --hidden --no-ignore --no-ignore-vcs --unrestricted: {operands: pattern search...}
  --files: {operands: list...}
operands: pattern visible...
examples:
  read: ["rg -l main src | xargs wc -l", "rg -n 'func main' -t go", "rg --files -g '*.ts' src", "rg token", "rg -g '!*.pem' panic"]
  read secret: ["rg -g '.env*' .", "rg KEY ~/.aws"]
  read unknown: ["rg --pre ./run x", "rg -uu password", "rg -z x"]
