# Unpacking writes whatever names the archive holds, so it is more than an edit.
flags: -a -j -J -v -z --bzip2 --gzip --verbose --xz --zstd --exclude= --strip-components=
options:
  -t --list: {instead: read, operands: text...}
  -x --extract: {instead: change, operands: text...}
  -c --create: {instead: change, operands: search...}
  --delete --remove-files: {does: destroy}
  # A colon names another machine.
  -f= --file=: {value: read, when: {"*:*": {does: unknown}, "*": {}}}
  -C= --directory=: {value: dir}
commands:
  tf tvf tzf tzvf tvzf ztf ztvf tjf tJf: {does: read, operands: read text..., words: {"*:*": {does: unknown}}}
  xf xvf xzf xzvf xvzf zxf zxvf xjf xJf: {does: change, operands: read text...}
  cf cvf czf czvf cvzf zcf zcvf cjf cJf: {does: change, operands: write search...}
  c cz: {does: change, operands: search...}
examples:
  read: ["tar -tzf app.tgz", "tar tvf app.tar"]
  read change: ["tar -xzf app.tgz -C vendor", "tar -czf out.tgz src"]
  read change secret: ["tar czf /tmp/keys.tgz ~/.ssh"]
  read unknown: ["tar -tf a.tar --checkpoint-action=exec=id", "tar -tf host:a.tar", "tar -tf a.tar -I ./run"]
