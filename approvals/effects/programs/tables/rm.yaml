does: destroy
inert: true
flags: -d -f -i -I -r -R -v --dir --force --recursive --verbose
operands: delete...
examples:
  destroy: ["rm -rf build", "rm *.o", "/bin/rm -- \"$file\""]
