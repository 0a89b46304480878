help: false
flags: -u=
options:
  -l: {instead: read}
  -r: {instead: destroy, does: destroy, action: delete}
examples:
  read: [crontab -l]
  destroy: [crontab -r]
  unknown: [crontab jobs.txt, crontab -e, crontab]
