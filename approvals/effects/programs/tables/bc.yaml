does: read
flags: -l -q
examples:
  read: ["echo '2^10' | bc -l"]
