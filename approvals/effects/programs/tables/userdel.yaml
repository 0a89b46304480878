also: groupdel deluser delgroup dropdb dropuser
does: destroy
flags: -f -r -h= -p= -U= --force --if-exists
operands: name...
examples:
  destroy: [userdel -r dev, dropdb --if-exists app]
