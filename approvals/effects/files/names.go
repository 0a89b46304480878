package files

import "regexp"

// The lists hold lower-case globs that are matched against the end of a path.
// One that starts with / is matched from the root; one that ends with / covers all below it.

var credentials = parseNames(`
	.env .env.* .env-* .env_* *.env .envrc .flaskenv .dev.vars
	*.pem *.key *.p12 *.pfx *.p8 *.ppk *.jks *.keystore *.keytab *.kdbx *.keychain *.keychain-db *.ovpn
	id_rsa* id_dsa* id_ecdsa* id_ed25519* *_rsa *_ed25519 *_ecdsa ssh_host_*_key
	*.tfstate *.tfstate.backup *.tfvars .terraformrc credentials.tfrc.json kubeconfig *.kubeconfig kubeconfig.y*ml
	credentials credentials.json credentials.y*ml credentials.toml credentials.xml credentials.csv credentials.txt
	.credentials* *_credentials.json *-credentials.json client_secret*.json service*account*.json token.json .token
	secrets.y*ml secret.y*ml secrets.json secrets.toml secrets.txt secret.txt .secrets/ .secret wp-config.php
	secrets/*.txt secrets/*.json secrets/*.y*ml secrets/*.toml
	.netrc _netrc .npmrc .pypirc .pgpass .pg_service.conf .my.cnf .mylogin.cnf .git-credentials .htpasswd .vault-token
	.vault_pass* .s3cfg .boto .dockercfg .databrickscfg .authinfo .claude.json .*_history .histfile .*history
	*token.txt *password.txt passwords.txt *_key.txt apikey.txt .*_token .*-token node-token deploy_key private_key private.asc
	*-secret.y*ml *-secrets.y*ml *.secrets.y*ml *.secrets *-key.json *_key.json *firebase-adminsdk*.json *.tfvars.json auth.json local.settings.json
	secrets/*password secrets/*token secrets/*key env.local key.json secrets.properties keystore.properties cookies.txt admin.conf
	*.tfstate.*.backup .*_key .*credentials .*password .dockerconfigjson .cache/huggingface/stored_tokens wallet.dat .erlang.cookie .sentryclirc
	.kaggle/ .snowsql/ .dbt/profiles.yml .mc/config.json .netlify/config.json .wrangler/config/ .config/stripe/ .config/age/
	/home/*/.yarnrc* /users/*/.yarnrc* /root/.yarnrc* .pip/pip.conf .config/pip/pip.conf .bundle/config
	/etc/pgbouncer/userlist.txt /var/lib/jenkins/secrets/
	.ssh/ .gnupg/ .password-store/ .azure/ .oci/ .aws/sso/ .aws/cli/ .aws/credentials* .kube/config* .kube/*.y*ml
	.docker/config.json .m2/settings.xml .gradle/gradle.properties .composer/auth.json .gem/credentials .terraform.d/
	.codex/auth.json .gemini/oauth_creds.json .cache/huggingface/token .huggingface/token .fly/config.yml
	.config/gcloud/ .config/gh/hosts.yml .config/hub .config/glab-cli/ .config/op/ .config/doctl/ .config/rclone/
	.config/sops/ .config/containers/auth.json .config/github-copilot/ .config/helm/registry/ .config/argocd/
	.config/google-chrome/ .config/chromium/ .mozilla/ /users/*/library/keychains/
	.local/share/keyrings/ .local/share/opencode/auth.json .local/share/fish/fish_history
	/etc/shadow* /etc/gshadow* /etc/master.passwd /etc/ssl/private/ /etc/ssh/ssh_host_key /etc/wireguard/
	/etc/kubernetes/*.conf /etc/rancher/k3s/k3s.yaml /etc/mysql/debian.cnf /etc/networkmanager/system-connections/
	/etc/letsencrypt/live/*/privkey.pem /etc/environment /run/secrets/ /var/run/secrets/ /run/credentials/
	*.token *.secret *.pass *.keyring htpasswd *vault*pass *vault*password *root_password *adminpassword
	*accesskeys.csv *_credentials.csv *.publishsettings acme.json rclone.conf wg0.conf sftp-config.json .ftpconfig sftp.json
	kubeconfig-* kubeconfig_* kube_config* *-kubeconfig talosconfig tfplan *.tfplan .runtimeconfig.json key.properties
	secrets.ini secrets.cfg secrets.conf secrets.sh secrets.xml *-secrets.json *.secrets.json env.production env.prod .xauthority krb5cc_*
	/etc/secrets/ /vault/secrets/ secrets-store/ /etc/ppp/*-secrets /etc/wpa_supplicant/*.conf sasl_passwd* /etc/security/opasswd
	auth.conf auth.conf.d/ /etc/gitlab-runner/config.toml /etc/kubernetes/azure.json /etc/rancher/rke2/rke2.yaml /var/backups/*shadow*
	/var/lib/rancher/*/server/token /var/lib/kubelet/pods/*/volumes/ /var/lib/docker/containers/*/config.v2.json /var/lib/cloud/instance*/
	/users/*/library/cookies/ /users/*/library/application*support/google/ /users/*/library/application*support/firefox/
	*-sa.json sa.json *recovery*codes.txt *backup*codes.txt mnemonic mnemonic.txt
	/proc/*/environ /proc/*/task/*/environ /proc/*/mem /proc/kcore /dev/mem /dev/kmem`)

var notCredentials = parseNames(`
	*.example *.sample *.template *.dist .env.example.* example.env sample.env *.pub *.d.ts
	kube*.go kube*.py kube*.ts kube*.js kube*.rs kube*.sh kube*.md
	.ssh/config .ssh/known_hosts .ssh/authorized_keys
	locales/*/*.json i18n/*/*.json lang/*/*.json *external-secret*.y*ml *sealed-secret*.y*ml
	cert.pem chain.pem fullchain.pem ca.pem cacert.pem ca-bundle.pem public.pem /etc/ssl/certs/*`)

// maybeCredentials hold a password as often as not.
var maybeCredentials = parseNames(`database.yml secrets.py nodbot.y*ml local_settings.py settings.local.php env.php
	grafana.ini datadog.yaml gitlab.rb odbc.ini .odbc.ini nuget.config *.har
	jwt*private auth.txt *wifi*.yaml vault.y*ml appsettings.prod*.json application-prod*.properties application-prod*.y*ml`)

// bareValues are credentials if they are files, though a package or a branch may have the name too.
var bareValues = parseNames(`token password api_key apikey secrets/*`)

// settingsFiles may hold a credential among much else.
var settingsFiles = parseNames(`*.yml *.yaml *.json *.toml *.conf *.cnf *.cfg *.config *.ini *.properties *.xml *.service
	.*rc .*profile .zshenv .gitconfig .git/config settings.php config.php /etc/ config conf group_vars host_vars`)

// plainSettings lists what is hidden in a home folder, yet is known to hold code or harmless settings.
var plainSettings = parseNames(`
	.bashrc .bash_profile .bash_aliases .profile .zshrc .zshenv .zprofile .gitconfig .gitignore* .editorconfig .inputrc .vimrc
	.tmux.conf .tool-versions .ssh/ .aws/config .config/git/ .config/nvim/ .config/fish/ .config/systemd/ .vim/ .oh-my-zsh/
	.claude/ .cache/ .cargo/ .rustup/ .nvm/ .npm/ .pyenv/ .rbenv/ .local/bin/ .local/lib/ .m2/repository/ .venv/ .virtualenvs/`)

// runLater lists files that a shell, git, an editor, an agent or CI obeys without being asked to.
// HEAD is among them because it makes its folder a git repository, whose config git then obeys.
var runLater = parseNames(`
	.git/ head .gitconfig .gitmodules .githooks/ .husky/ .pre-commit-config.y*ml lefthook.y*ml .lefthook.y*ml .hg/
	.github/workflows/ .github/actions/ .github/hooks/ .github .gitlab-ci.yml .circleci/ .buildkite/ jenkinsfile .travis.yml
	.gitea/workflows/ .forgejo/workflows/ azure-pipelines.y*ml bitbucket-pipelines.yml .drone.yml .woodpecker/ .woodpecker.y*ml
	.amazonq/ .qwen/ .factory/ .kilocode/ .trae/ .junie/ .direnv/ .mise/ mise.*.toml .mise.*.toml .config/mise.toml .lazy.lua .nvimrc
	.lintstagedrc* lefthook-local.y*ml .overcommit.yml .gitpod.yml cloudbuild.y*ml buildspec.y*ml .svn/ .jj/ bin/activate* pyvenv.cfg
	.windsurf/ .continue/ .kiro/ .roo/ .aider.conf.yml
	.claude .claude/settings* .claude/hooks/ .claude/commands/ .claude/agents/ .claude/plugins/ .claude/*.json .claude/*.sh
	skill.md .mcp.json .codex/ .gemini/ .cursor/ .opencode/ opencode.json opencode.jsonc nodbot.y*ml
	.vscode/ .idea/ .zed/ .devcontainer/ .devcontainer.json *.code-workspace .nvim.lua .exrc .vimrc .dir-locals.el
	.bashrc .bash_profile .bash_login .bash_logout .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .zlogout
	.python-version uv.toml mise.toml .mise.toml .tool-versions .yarnrc .yarnrc.yml .yarn/ .pnpmfile.cjs .cargo/ rust-toolchain rust-toolchain.toml
	.curlrc .wgetrc .ripgreprc .psqlrc .sqliterc .gdbinit pip.conf sitecustomize.py usercustomize.py *.pth
	node_modules/.bin/ .venv/bin/ venv/bin/ .local/bin/ library/launchagents/
	/bin/ /sbin/ /usr/bin/ /usr/sbin/ /usr/local/bin/ /var/spool/cron/ /etc/cron*/ /etc/profile*/ /etc/bash*/
	/etc/systemd/ /etc/init.d/ /etc/sudoers*/ /etc/pam.d/ /etc/ld.so*/ /etc/passwd /etc/gitconfig /etc/ssh/
	/home/*/.*/ /users/*/.*/ /root/.*/ /home/*/bin/ /users/*/bin/ /root/bin/`)

// projectAutomation is the part of runLater that people work on from day to day, and that
// runs only once it is pushed or called for. Always may cover one such file.
var projectAutomation = parseNames(`skill.md .github/workflows/* .gitlab-ci.yml .circleci/config.yml jenkinsfile`)

// agentNotes are plain text, though they lie among an agent's settings.
var agentNotes = parseNames(`.claude/projects/*/memory/*.md`)

var skillFolder = regexp.MustCompile(`^(.*/)?\.(claude|agents|codex)/skills/[^/]+(/|$)`)

// agentPlan, in the home folder, is what Claude Code drafts before it may touch the project.
var agentPlan = regexp.MustCompile(`^\.claude/plans/[^/]+\.md$`)

// opaque lists paths behind which any file may lie.
var opaque = parseNames(`/proc/*/root/ /proc/*/cwd/ /proc/*/fd/ /proc/*/map_files/ /proc/*/task/*/*/*/
	/dev/sd* /dev/vd* /dev/xvd* /dev/nvme* /dev/disk*/ /dev/rdisk* /dev/mapper/ /dev/dm-* /dev/loop* /dev/root /dev/tcp/ /dev/udp/ /inet*/tcp/ /inet*/udp/`)

var homes = parseNames(`/home /users /root /home/* /users/* /var /var/lib /private /private/etc`)
