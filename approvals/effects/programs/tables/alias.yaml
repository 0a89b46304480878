# Builtins that change what later commands mean.
also: unalias hash shopt enable bind complete compgen fc mapfile readarray getopts let declare typeset export local readonly set unset read cd pushd popd setopt zmodload autoload emulate
help: false
shape: never
operands: text...
examples:
  unknown: ["alias ls='rm -r'", "shopt -s dotglob", "hash -p ./evil ls"]
  read unknown: ["command cd /etc"]
