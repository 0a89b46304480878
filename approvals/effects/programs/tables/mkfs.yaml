also: mkfs.ext2 mkfs.ext3 mkfs.ext4 mkfs.xfs mkfs.btrfs mkfs.vfat mkfs.fat mkfs.ntfs mke2fs mkswap wipefs blkdiscard lvremove vgremove pvremove
does: destroy
flags: -a -f -F -y -t= -L=
operands: name...
examples:
  destroy: [mkfs.ext4 /dev/sdb1, wipefs -a /dev/sdb]
