does: read
flags: -a -i --append
operands: write...
examples:
  read: ["ls | tee /dev/null"]
  read edit: ["ls | tee -a files.txt"]
  read change: ["echo x | tee ~/.bashrc", "ls | tee -"]
