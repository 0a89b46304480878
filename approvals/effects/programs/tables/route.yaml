also: arp blkid lvs vgs pvs
bare: read
flags: -a -n
examples:
  read: [route -n, lvs]
  unknown: [route add default]
