does: read
inert: globs
flags: -c -l -L -m -w --bytes --chars --lines --words --max-line-length
operands: list...
examples:
  read: ["[ $(wc -l < a.txt) -gt 5 ]", "git diff --name-only | xargs wc -l", "wc -l *.go"]
  read unknown: ["wc --files0-from=.env"]
