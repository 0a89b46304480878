does: change
bare: read
flags: -l -t= --types=
options:
  -a --all -o= --options= --bind: {does: change}
operands: name...
examples:
  read: [mount, mount -t ext4]
  change: [mount /dev/sdb1 /mnt]
  read change: [mount -a]
