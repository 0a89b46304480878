does: read
flags: -a -i --append
operands: write...
examples:
  read: ["ls | tee /dev/null"]
  read edit: ["ls | tee -a files.txt"]
  read change: ["echo x | tee ~/.bashrc", "ls | tee -", "echo x | tee env/bin/activate"]
  read edit destroy: ["tee app.log < /dev/null", "echo -n | tee app.log", "sort a.txt | tee a.txt"]
