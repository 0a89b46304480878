does: read
inert: globs
flags: -c -l -L -m -w --bytes --chars --lines --words --max-line-length
operands: list...
examples:
  read: ["wc -l *.go"]
  read unknown: ["wc --files0-from=.env"]
