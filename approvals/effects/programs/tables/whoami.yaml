also: arch tty logname nproc
does: read
flags: --all
examples:
  read: ["whoami", "nproc"]
