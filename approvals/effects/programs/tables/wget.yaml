# With no -O it writes a file of the server's naming.
does: change
flags: -4 -6 -q -S -v -nv -T= -t= --no-check-certificate --no-verbose --quiet --server-response --timeout= --tries=
options:
  -O= --output-document=: {instead: fetch, value: write}
  --method=: {when: {delete: {does: destroy}, "*": {does: change}}}
  --spider: {instead: fetch}
  --post-data=: {does: change, action: send}
  --post-file=: {does: change, action: send, value: read}
operands: url...
examples:
  fetch: ["wget -qO- localhost:8000/health", "wget --spider https://example.com"]
  edit fetch: ["wget -O page.html https://example.com"]
  change: ["wget https://example.com/.bashrc", "wget -O- --post-data a=1 localhost"]
