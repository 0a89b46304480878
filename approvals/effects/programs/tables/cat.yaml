does: read
inert: true
flags: -A -b -e -E -n -s -t -T -u -v --number --number-nonblank --show-all --show-ends --show-tabs --squeeze-blank
operands: read...
examples:
  read: ["cat -n main.go /etc/os-release", "cat *.json", "cat .env.example ~/.ssh/id_rsa.pub", "cat pkg/kubeconfig_test.go"]
  read secret: ["cat .env", "cat .e*", "cat ~/.aws/*", "cat /proc/1/environ", "cat ~/.zsh_history", "cat /etc/postfix/sasl_passwd", "cat /vault/secrets/db", "cat terraform.tfstate.gz", "cat kubeconfig-prod"]
  read edit destroy: ["cat /dev/null > app.log", "cat /dev/zero > app.db"]
  read unknown: ["cat secrets/db", "cat /home/ops/.config/tool/config.json", "cat ~/.zshrc.local", "cat group_vars/all/vault.yml", "cat <<< $https_proxy", "cat token"]
