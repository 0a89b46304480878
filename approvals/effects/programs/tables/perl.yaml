also: lua luajit Rscript osascript pwsh powershell fish csh tcsh tclsh julia expect irb ipython
project: true
options:
  -c= -e= -E= -r=: {value: code}
operands: script
stdin: code
examples:
  read: ["ruby --version"]
  unknown: ["perl -pi -e s/a/b/ a.txt", "php artisan migrate"]
