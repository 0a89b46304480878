package shell

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
)

var app = files.Place{Cwd: "/home/dev/app", Project: "/home/dev/app"}

const unasked = effects.Read | effects.Edit | effects.Fetch

// Each command is listed under its gravest effect.
func TestGravestEffect(t *testing.T) {
	tests := map[effects.Set][]string{
		effects.Read: {
			"", "# a comment", "ls 2>&1 >/dev/null | head -3 &", "time ls", "set -euo pipefail; ls",
			"echo a \\\nrm x", "cat <<'END'\n$(rm x)\nEND", "echo '$(rm x)' $HOME $PATH ${TOKEN:+set}",
			`DIR=src; grep -rn x "$DIR"`, `FILE_PATH=a.txt; cat $FILE_PATH`, `n=5; sed -n "${n}p" a`,
			"GIT_PAGER=cat LC_ALL=C git log", `[ -f "$f" ] && [[ -d a && $x == y ]]`,
			"n=0; for f in *.go; do n=$((n+1)); done; echo $n", "for ((i=0; i<3; i++)); do echo $i; done",
			`for f in $(find . -name '*.md'); do head -3 "$f"; done`, `for d in */; do (cd "$d" && git status); done`,
			`find . -name '*.md' | sort | while IFS= read -r f; do cat "$f"; done`,
			`find . \( -name '*.go' -o -name '*.md' \) -not -path './vendor/*' -exec grep -l x {} +`,
			"grep -rl x --include=*.go . | xargs grep y", "cat *.json test_*", "ls ~/.ssh", "git ls-files | xargs grep -n main", "rg -g '**/*' main",
			"cat p*.json */notes.txt locales/en/auth.json", "cat ~/.gitconfig ~/.cargo/registry/src/a/Cargo.toml",
		},
		effects.Fetch: {"curl localhost:8000/items?page=2 | jq .", "u=localhost; curl $u/health"},
		effects.Edit: {
			">> a", "echo x >> docs/a.md", "cat <<END > a\n$HOME\nEND", "(cd /tmp); echo x > a", "cd /tmp | cat; echo x > a",
			"cd docs; echo x > a", "cd /tmp && cd ~/app && echo x > a", "echo x > .claude/skills/a/notes.md", "echo x > ~/.claude/plans/a.md",
		},
		effects.Change: {
			"cd /etc; echo x > hosts", "cd /tmp || exit; echo x > a", "cd docs; echo x > ../a", "cd /tmp; ! cd ~/app && echo x > a",
			"cd /tmp; cd ~/app || echo x > a", "if cd /tmp; then echo x > a; fi", "echo x > a/../../b", "echo x > ~/app2/a",
			"cd .gi? && echo >> config", "echo x > .GIT/hooks/pre-commit", "echo x > .claude/settings.local.json",
			"echo x > .github/workflows/ci.yml", "echo x > .env", "echo x > repo/HEAD", "mv tools .venv", "touch 'a .env b.md'",
			"echo x > /dev/tcp/example.com/80",
		},
		effects.Destroy: {
			`\rm x`, "r''m x", "{rm,x}", "c=rm; $c x", "echo a # note \\\nrm x", "cat <<END\n$(rm x)\nEND", "cat <(rm x)",
			"echo `rm x`", `echo "${a:-$(rm x)}"`, "case $(rm x) in a) ;; esac", "[[ $(rm x) ]]", "a=$(rm x)", "a=($(rm x))",
			"ls > $(rm x)", "find . -name x -delete", `find . -exec rm {} \;`, "nice timeout 5 env sh -c 'rm x'", "ls() { rm x; }",
		},
		effects.Secret: {
			"f=.en; cat ${f}v", "cat .e{n,}v", "cat .[e]nv", "cat .??*", "cat */.env", "head .ENV", "echo $(<.env)",
			"cat ~/.s*/*", "cat /e*/s*w", "cat /*/*", "grep -r word /*", "cat /proc/$$/environ", "cd ~/.ssh && cat *", "cd ~/.aws; cat cred*", "cat key.p?m",
			"cat server.key.bak", "cat k8s/db-secret.yaml", "grep -r word ~/.aws", "frobnicate .env", "dd if=.env",
			"echo $AWS_SECRET_ACCESS_KEY", "echo ${GH_TOKEN:-none}", "false && GH_TOKEN=a; echo $GH_TOKEN", "export", "declare -p", "set",
			"find . -name '*env*' -exec cat {} +", "find ~ -name '*.json' | xargs cat", "grep .e* a", "for f in a .env; do cat $f; done",
		},
		effects.Unknown: {
			"ls 'a", "ls\r\n", "echo a \\\r\nrm x", "frobnicate", "./ls", "$cmd", "/bin/l?", "coproc ls", "let a=1", "$'\\x72m' x",
			// Any program may keep a token among its settings.
			"cat config/database.yml", "cat ~/.frobnicaterc", "cat ~/.config/frobnicate/config.toml", "grep -r word ~/.frobnicate",
			// The environment steers what runs.
			"PATH=.; ls", "IFS=/; ls", "LD_PRELOAD=a.so ls", "PAGER=./a git log", "export GIT_DIR=a", "for PATH in .; do ls; done",
			"read PATH", "printf -v PATH .", "printf %n PATH", "echo $((PATH=1))", "ls {PATH}>/dev/null", "set -a", "echo $UNHEARD_OF",
			// Bash evaluates these values as code.
			"echo ${a@P}", "echo ${!a}", "a='b[$(id)]'; echo $((a))", "[[ $a -eq 1 ]]", "echo ${b:a}", "echo ${b[a]}", "test -v 'a[$(id)]'",
			"[ $a ]", `echo "${a:-'$(id)'}"`, `echo "${a/b/'$(id)'}"`, "declare -i a", "ls >&$a",
			"a=1; b=1; while true; do echo $((a)); a=$b; b='c[$(id)]'; done",
			// Shells would read these differently from the parser, or from each other.
			"cat <<END\nEND\\\n\nrm x\nEND", "echo $(cat <<END\nEND)\nrm x\nEND\n)", "echo &>/dev/null rm x", "[[ a > b ]]", "[[ a || reboot ]]", "ls *(e:id:)",
			// The value depends on the path taken.
			"f=.env; false && f=a; cat $f", "f=.env; (f=a); cat $f", "f=.env; f=a & cat $f", "f=.env; true || f=a && cat $f",
			"f=a; while true; do cat $f; f=.env; done", "f=a; for i in 1; do f=.env; break; f=a; done; cat $f",
			"while true; do cd ..; echo x > a; done; true", `cd "$d" && cat config`, `cat "$(cat list)"`, "f='a .env'; cat $f",
			"find . -type f -exec cat {} +", "find . -name '*.go' -o -type f | xargs cat", "find . -print -name '*.go' | xargs cat",
			"find . -name '*.go' -printf '.env\\n' | xargs cat", `for d in $(find . -name a); do cat "$d"/../../../../etc/shadow; done`,
			`find . -name '*.yml' -exec sed -i s/a/b/ {} +`, "find . -fprintf a b", "find *", "cat < /dev/tcp/example.com/80",
			// A word may turn into a flag.
			"sort *.txt", `git log "$a"`, "sort -k $a b", "git log --author --output=a",
			"wc $(echo --files0-from=.env)", `grep "$(echo -re.)"`,
			// A file opened to be read is opened again.
			"echo 1</etc/hosts >/dev/stdout", "echo </etc/hosts >&0 >/dev/stdout",
		},
	}
	for want, commands := range tests {
		for _, command := range commands {
			got := Judge(command, app, nil).Effects
			if got.Gravest() != want && (want != effects.Unknown || !got.Has(want)) {
				t.Errorf("%q is [%s], want %s", command, got, want)
			}
		}
	}
}

func shapes(command string) (list []string) {
	for _, part := range Judge(command, app, nil).Beyond(unasked) {
		list = append(list, part.Shape)
	}
	return list
}

func TestShape(t *testing.T) {
	tests := map[string][]string{
		"npm run build": {
			"npm run build 2>&1 | tail -5", "cd web && npm run build | grep error", "timeout 60 npm run -s build",
			"bash -c 'npm run build'", "CI=1 npm run build > build.log",
		},
		"npm run deploy":                      {"npm run deploy"},
		"npm run build (in /tmp/a)":           {"cd /tmp/a && npm run build", "env -C /tmp/a npm run build"},
		"NODE_OPTIONS=-r./a npm run build":    {"NODE_OPTIONS=-r./a npm run build"},
		"npm run build --script-shell=./a":    {"npm run build --script-shell=./a"},
		"npm run -s build --script-shell ./a": {"npm run -s build --script-shell ./a"},
		"python -m pytest":                    {"python -m pytest", "python -m pytest -x tests/a.py -k login"},
		"uv run pytest":                       {"uv run pytest -q", "uv run --frozen pytest tests/*.py"},
		"uv run --with a pytest":              {"uv run --with a pytest"},
		"pytest /tmp/a.py":                    {"pytest -x /tmp/a.py"},
		"./script.sh":                         {"./script.sh", "~/app/script.sh", "cd web && ../script.sh"},
		"./web/script.sh":                     {"cd web && ./script.sh"},
		"./script.sh prod":                    {"./script.sh prod"},
		"python3 ./check.py <file>":           {"python3 check.py data/a.csv"},
		"git commit":                          {"git commit -am fix", "git commit -m \"$(cat <<'END'\nFix\nEND\n)\""},
		"git commit --no-verify":              {"git commit --no-verify -m fix"},
		"git push origin main":                {"git push -u origin main"},
		"kubectl -n dev rollout restart a":    {"kubectl -n dev rollout restart a"},
		"systemctl --user restart a":          {"systemctl --user restart a"},
		"AWS_PROFILE=dev ./deploy.sh":         {"AWS_PROFILE=dev ./deploy.sh", "export AWS_PROFILE=dev; ./deploy.sh"},
		"cargo fmt --check":                   {"cargo fmt --all --check"},
		"pytest @flags":                       {"pytest @flags"},
		"write /tmp/*":                        {"ls > /tmp/list", "ls | tee /tmp/list", "mkdir -p /tmp/a /tmp/b"},
		"touch /tmp/a /etc/b":                 {"touch /tmp/a /etc/b"},
		"write /etc/hosts":                    {"ls > /etc/hosts"},
		"": {
			"python", "python3 -c 'print(1)'", "python3 - <<END\n1\nEND", "python < a.py", "node --eval=1", "perl -pe 1", "uv run python -c 1",
			"python -m", "npx", "npx -c ls", "uv run", "sh", `sh -c "$a"`, "eval ls", "ls | ./script.sh", `./script.sh "$a"`, "./script.sh *",
			"npm run $a", "rm a", "git push -f", "cat .env", "frobnicate .env", "echo x > .git/config", "echo x > ~/.bashrc", "export PATH=.",
			"deno", "java", "make clean", "npm run db:drop", "frobnicate delete a", "frobnicate get-token",
			`cd "$a" && npm test`, "awk 'BEGIN {system(\"id\")}'",
		},
	}
	for want, commands := range tests {
		for _, command := range commands {
			if got := shapes(command); !slices.Equal(got, []string{want}) {
				t.Errorf("%q has the shapes %q, want %q", command, got, want)
			}
		}
	}
}

func TestPartsSayWhatACardNeeds(t *testing.T) {
	got := Judge("ls && curl -s https://Example.com:8443/a | ./check.sh; git lg; cd build && rm -f a.o ../../b.o", app, nil).Beyond(effects.Read)
	want := []effects.Part{
		{Source: "rm -f a.o ../../b.o", Effects: effects.Destroy, Action: effects.Delete, Targets: []string{"build/a.o", "/home/dev/b.o"}},
		{
			Source: "./check.sh", Effects: effects.Unknown, Action: effects.Run, Targets: []string{"./check.sh"},
			Cause: effects.Cause{Kind: effects.RunsCode, Subject: "./check.sh"}, ProjectCode: true,
		},
		{
			Source: "git lg", Effects: effects.Unknown, Action: effects.Run, Targets: []string{"git lg"},
			Cause: effects.Cause{Kind: effects.UnlistedCommand, Subject: "git lg"}, Shape: "git lg",
		},
		{
			Source: "curl -s https://Example.com:8443/a", Effects: effects.Fetch, Action: effects.Get,
			Targets: []string{"https://Example.com:8443/a"}, Hosts: []string{"example.com"}, Shape: "fetch example.com",
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestActionAndTargetsAreTrue(t *testing.T) {
	for command, want := range map[string]string{
		"kubectl delete pod a b":                    "delete [pod a pod b]",
		"kubectl delete pod/a svc/b":                "delete [pod/a svc/b]",
		"docker volume rm data":                     "delete [volume data]",
		"git branch -D topic":                       "delete [branch topic]",
		"git push origin main":                      "push [origin main]",
		"git push -f origin main":                   "run [git push -f origin main]",
		"kubectl drain node1":                       "run [kubectl drain node1]",
		"kill -HUP 1":                               "run [kill -HUP 1]",
		"ssh prod rm -r /srv":                       "run [ssh prod rm -r /srv]",
		"find . -mtime +7 -delete":                  "run [find . -mtime +7 -delete]",
		"ssh prod 'rm a; rm b'":                     "run [ssh prod 'rm a; rm b']",
		"aws ec2 stop-instances --instance-ids a b": "run [aws ec2 stop-instances --instance-ids a b]",
	} {
		part := Judge(command, app, nil).Beyond(unasked)[0]
		if got := fmt.Sprint(part.Action, " ", part.Targets); got != want {
			t.Errorf("%q: got %s, want %s", command, got, want)
		}
	}
}

func TestPastALimitACommandIsUnknown(t *testing.T) {
	for name, command := range map[string]string{
		"length":   "echo " + strings.Repeat("a", MaxLength),
		"depth":    strings.Repeat("( ", MaxDepth+1) + "ls" + strings.Repeat(" )", MaxDepth+1),
		"wrappers": strings.Repeat("nice ", 1000) + "ls",
		"braces":   "echo " + strings.Repeat("{a,b}", 30),
		"sequence": "echo {1..999999999}",
		"loops":    strings.Repeat("for a in 1 2 3 4 5 6 7 8 9; do ", 20) + "ls" + strings.Repeat("; done", 20),
		"doubling": "a=aa" + strings.Repeat("; a=$a$a", 60),
	} {
		report := Judge(command, app, nil)
		if !slices.ContainsFunc(report.Parts, func(p effects.Part) bool { return p.Cause.Kind == effects.TooLarge && p.Shape == "" }) {
			t.Errorf("%s: got [%s], with no limit named", name, report.Effects)
		}
	}
}

func BenchmarkUsual(b *testing.B) {
	for name, command := range map[string]string{
		"short":    "git status",
		"pipeline": `cd src && grep -rn "func main" --include=*.go . | sort | head -20`,
		"files":    "cat README.md docs/a.md | awk '{print $1}' > /tmp/out.txt",
		"build":    "uv run pytest -x tests/test_api.py 2>&1 | tail -5",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Judge(command, app, nil)
			}
		})
	}
}

// The speed in bytes a second should not fall with the length.
func BenchmarkLength(b *testing.B) {
	for name, piece := range map[string]string{"list": "; cat a | wc -l", "chain": " && a=b && cd c", "operands": " docs/a.md", "flags": " -n"} {
		for _, size := range []int{1 << 10, 64 << 10} {
			command := "cat a" + strings.Repeat(piece, size/len(piece))
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				b.SetBytes(int64(len(command)))
				for b.Loop() {
					Judge(command, app, nil)
				}
			})
		}
	}
}

func FuzzJudge(f *testing.F) {
	for _, seed := range []string{
		`for f in $(find . -name '*.md' | head -1); do sed -n '/[a]/p' "$f" | awk '{print $1/2}'; done`,
		"cat <<-END | xargs -I{} grep -r --include='*.{a,b}' {} ~/x > ${a:-b}\n\t$((1+2))\nEND",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, command string) {
		if report := Judge(command, app, nil); report.Effects == 0 {
			t.Errorf("%q has no effects", command)
		}
	})
}

func TestAServerWhoseFolderIsUnknown(t *testing.T) {
	for command, want := range map[string]string{
		"npm run build": "npm run build", "cd web && npm run build": "npm run build", "cd $X && npm run build": "",
		"cd /opt && npm run build": "npm run build (in /opt)", "echo x > a.txt": "write a.txt",
	} {
		if got := Judge(command, files.Place{}, nil).Beyond(effects.Read); len(got) == 0 || got[len(got)-1].Shape != want {
			t.Errorf("%q gave %+v, want the shape %q", command, got, want)
		}
	}
}
