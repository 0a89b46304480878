also: chown chgrp
does: change
flags: -R -f -h -v --recursive
operands: text name...
examples:
  change: ["chmod +x run.sh", "chown -R app: /srv/app"]
