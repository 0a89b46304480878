package files

import (
	"path"
	"slices"
	"strings"
)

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
	.netrc _netrc .npmrc .pypirc .pgpass .pg_service.conf .my.cnf .mylogin.cnf .git-credentials .htpasswd .vault-token
	.vault_pass* .s3cfg .boto .dockercfg .databrickscfg .authinfo .claude.json .*_history .histfile .*history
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
	/proc/*/environ /proc/*/task/*/environ /proc/*/mem /proc/kcore /dev/mem /dev/kmem`)

var notCredentials = parseNames(`
	*.example *.sample *.template *.dist .env.example.* example.env sample.env *.pub *.d.ts
	.ssh/config .ssh/known_hosts .ssh/authorized_keys
	cert.pem chain.pem fullchain.pem ca.pem cacert.pem ca-bundle.pem public.pem /etc/ssl/certs/*`)

// runLater lists files that a shell, git, an editor, an agent or CI obeys without being asked to.
// HEAD is among them because it makes its folder a git repository, whose config git then obeys.
var runLater = parseNames(`
	.git/ head .gitconfig .gitmodules .githooks/ .husky/ .pre-commit-config.y*ml lefthook.y*ml .lefthook.y*ml .hg/
	.github/workflows/ .github/actions/ .github/hooks/ .github .gitlab-ci.yml .circleci/ .buildkite/ jenkinsfile .travis.yml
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
var agentNotes = parseNames(`.claude/plans/*.md .claude/projects/*/memory/*.md`)

// opaque lists paths behind which any file may lie.
var opaque = parseNames(`/proc/*/root/ /proc/*/cwd/ /proc/*/fd/ /proc/*/map_files/ /proc/*/task/*/*/*/
	/dev/sd* /dev/vd* /dev/xvd* /dev/nvme* /dev/disk*/ /dev/rdisk* /dev/mapper/ /dev/dm-* /dev/loop* /dev/root /dev/tcp/ /dev/udp/`)

var homes = parseNames(`/home /users /root /home/* /users/* /var /var/lib /private /private/etc`)

type names []name

type name struct {
	segments      []segment
	rooted, below bool
}

// segment is one step of a path, which may be a glob.
type segment struct {
	text string
	glob bool
}

func parseNames(list string) (all names) {
	for word := range strings.FieldsSeq(list) {
		all = append(all, name{split(word), word[0] == '/', strings.HasSuffix(word, "/")})
	}
	return all
}

// split folds case, as macOS does.
func split(file string) []segment {
	segments := make([]segment, 0, 8)
	for text := range strings.SplitSeq(strings.ToLower(strings.ToUpper(file)), "/") {
		if text != "" {
			segments = append(segments, segment{text, isGlob(text)})
		}
	}
	if len(segments) > 1 && segments[0].text == "private" && segments[1].text != "tmp" {
		return segments[1:] // where macOS keeps /etc and /var
	}
	return segments
}

func isGlob(text string) bool { return strings.ContainsAny(text, "*?[") }

// match reports whether the path is listed or, being a glob, aims at what is.
func (all names) match(file []segment) bool {
	for _, n := range all {
		first, last := 0, len(file)-len(n.segments)
		if !n.below {
			first = max(last, 0)
		}
		if n.rooted {
			last = min(last, 0)
		}
		for at := first; at <= last; at++ {
			if run(n.segments, file[at:]) {
				return true
			}
		}
	}
	return false
}

// spell is match for a glob too taken letter by letter, so that all it stands for is listed.
func (all names) spell(file []segment) bool {
	literal := slices.Clone(file)
	for i := range literal {
		literal[i].glob = false
	}
	return all.match(literal)
}

// leadTo reports whether a folder is on the way to a listed path.
func (all names) leadTo(dir []segment) bool {
	for _, n := range all {
		for length := 1; length < len(n.segments) && length <= len(dir); length++ {
			if (!n.rooted || length == len(dir)) && run(n.segments[:length], dir[len(dir)-length:]) {
				return true
			}
		}
	}
	return false
}

// run reports whether file starts with the listed segments. Globs as vague as * and *.json
// could match almost anything, so they count only beside a segment that is more telling.
func run(listed, file []segment) bool {
	telling := false
	for i, want := range listed {
		switch got := file[i]; {
		case want.matches(got.text):
			telling = true
		case got.glob && aims(got.text, want.text):
			telling = telling || !vague(got.text)
		default:
			return false
		}
	}
	return telling
}

func (s segment) matches(text string) bool {
	if !s.glob {
		return s.text == text
	}
	if last := s.text[len(s.text)-1]; last != '*' && text[len(text)-1] != last {
		return false
	}
	ok, _ := path.Match(s.text, text)
	return ok
}

// aims reports whether a glob matches a usual name of the listed kind.
func aims(glob, listed string) bool {
	if listed[0] == '.' && glob[0] != '.' {
		return false
	}
	glob = widen(glob)
	if extension, ok := strings.CutPrefix(listed, "*."); ok {
		ok, _ = path.Match(path.Ext(glob), "."+extension)
		return ok && path.Ext(glob) != ".*" || strings.HasSuffix(glob, "*"+extension)
	}
	for _, filler := range []string{"", "a", "local", "production", "bash"} {
		if ok, _ := path.Match(glob, strings.ReplaceAll(listed, "*", filler)); ok {
			return true
		}
	}
	return listed == "*"
}

func vague(glob string) bool {
	rest := strings.TrimLeft(glob, "*")
	return rest == "" || rest == ".*" && glob[0] == '*' || rest[0] == '.' && !isGlob(rest)
}

// widen makes a glob that matches at least as much, and that every shell reads alike.
func widen(glob string) string {
	if open, end := strings.IndexByte(glob, '['), strings.LastIndexByte(glob, ']'); open >= 0 && end > open {
		if end-open > 1 && !strings.ContainsAny(glob[open+1:end], "[]") {
			glob = glob[:open] + "?" + glob[end+1:]
		} else {
			glob = glob[:open] + "*" + glob[end+1:]
		}
	}
	return strings.NewReplacer("[", "?", `\`, "?").Replace(glob)
}

func isCredential(file []segment) bool { return credentials.match(file) && !notCredentials.spell(file) }

// NamesCredential reports whether a word, taken as a path, names a credential.
func NamesCredential(word string) bool { return len(word) <= MaxPath && isCredential(split(word)) }
