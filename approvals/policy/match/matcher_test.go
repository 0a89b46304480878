package match

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"nodbot/approvals/args"
)

func built[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// linkedTree is a server's folder with links that lead in, out and nowhere.
func linkedTree(t *testing.T) Server {
	t.Helper()
	top := t.TempDir()
	for _, dir := range []string{"real/docs", "real/secrets/deep", "real/conf", "outside/deep"} {
		if err := os.MkdirAll(filepath.Join(top, dir), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"root": "real", "real/docs/in": "../secrets/deep", "real/docs/out": top + "/outside/deep", "real/alias": "docs",
		"real/docs/dangling": "../../outside/new", "real/loop": "loop", "real/notes": ".env",
	} {
		if err := os.Symlink(target, filepath.Join(top, link)); err != nil {
			t.Fatal(err)
		}
	}
	return Server{Base: top + "/root", Home: top, Roots: []string{top + "/root"}}
}

func subjectIn(server Server, arguments string) Call {
	arguments = strings.ReplaceAll(arguments, "BASE", server.Base)
	return Call{Server: server, Args: built(args.Parse([]byte(arguments))), Resolve: OnDisk}
}

func TestMatchersOnText(t *testing.T) {
	server := linkedTree(t)
	glob := func(pattern string) Matcher { return built(Glob(pattern)) }
	type texts = []string
	tests := []struct {
		argument       string
		matcher        Matcher
		yes, maybe, no texts
	}{
		{"path", glob("docs/**"),
			texts{"docs/a", "./docs//a/b", "docs", "BASE/docs/a", "file://BASE/docs/a%20b", "~/root/docs/a", "~/real/docs/a", "alias/a", "secrets/../docs/a"},
			texts{"docs/in/key", "docs/in/../key", "docs/out", "docs/dangling", "Docs/a", "loop", "~root/x", "docs/a\x00", `docs/..\secrets`, "file://host/docs"},
			texts{"docs/../secrets/a", "docsx/a", "/docs/a", "../docs/a", "file://BASE/docs/%2e%2e/x"}},
		{"filePath", glob("docs/*"), texts{"docs/a", "docs/.a"}, texts{"docs/a/b"}, texts{"docs", "a"}},
		{"path", glob("*.md"), texts{"a.md"}, texts{"docs/a.md", "/elsewhere/a.md", "A.MD"}, texts{"a.txt"}},
		{"path", glob("*"), texts{"a/b", "/c"}, nil, nil},
		{"where", built(Under("secrets")), texts{"secrets", "secrets/a", "docs/../secrets/a", "docs/in/a"}, texts{"SECRETS/a", "docs/in", "docs/in/../a"}, texts{"secrets2", "."}},
		{"path", Equals(args.Text(".env")), texts{".env", "./.env", "BASE/.env"}, texts{"notes", ".ENV", ".env "}, texts{"env"}},
		{"path", built(Regex(`docs/\w+`)), texts{"docs/a", "BASE/docs/a"}, texts{"DOCS/a"}, texts{"docs/../a", "x/docs/a"}},
		{"title", glob("fix *"), texts{"fix a/b", "fix a\nb"}, texts{"Fix it"}, texts{"prefix a"}},
		{"key", glob("docs/*"), texts{"docs/a/b"}, texts{"docs/../a"}, texts{"a"}},
		{"to", glob("*@good.example"), texts{"a@good.example", "a@good.example, b@good.example"}, texts{"a@evil.example, b@good.example"}, texts{"a@evil.example"}},
		{"env", OneOf(args.Text("prod"), args.Text("live")), texts{"live"}, texts{"Prod", " prod"}, texts{"production"}},
		{"env", built(Regex("a|b.*")), texts{"a", "bc"}, texts{"b\nc"}, texts{"ab", "xb"}},
		{"url", built(Host("good.example", "*.cdn.example", "db.example:5432", "127.0.0.1", "bücher.example")),
			texts{"https://GOOD.example./a", "http://u:p@good.example:81", "good.example/a", "https://a.b.cdn.example", "db.example:5432", "http://[::ffff:127.0.0.1]/", "http://xn--bcher-kva.example"},
			texts{`https://good.example\@evil.example`, "https://a@b@good.example", "http://2130706433", "http://0x7f.1", "https:good.example", "file://good.example/x", "https://good.exa\tmple"},
			texts{"https://good.example@evil.example", "https://good.example.evil.example", "https://evil.example/#good.example", "https://cdn.example", "db.example:1"}},
		{"url", glob("https://*.good.example/api/*"),
			texts{"https://a.good.example/api/x/y?z=1", "HTTPS://A.good.example.:443/api/x"},
			texts{"http://a.good.example/api/x", "https://a.good.example:8443/api/x", "https://a.good.example/api/%2e%2e/admin", "https://a.good.example/x/../api/y"},
			texts{"https://evil.example/.good.example/api/x", "https://a.good.example@evil.example/api/x", "https://a.good.example/admin"}},
		{"url", glob("*.good.example/*"), texts{"https://a.good.example/x"}, texts{"https://evil.example/.good.example/x"}, nil},
		{"url", built(Regex(`https://good\.example.*`)), texts{"https://good.example/a"}, texts{"https://good.example@evil.example"}, nil},
		{"url", Equals(args.Text("https://good.example/a")), texts{"https://GOOD.example:443/a"}, texts{"https://good.example/a/?x"}, texts{"https://good.example/b"}},
		{"command", glob("git *"),
			texts{"git status", "  git  log 'a; b' ", "git add *.go && git diff 2>&1", "git status >/dev/null"},
			texts{"git status; rm -rf x", "git status\nrm x", "git log | sh", "git log $(rm x)", "git log `rm x`", "git log > f", "git diff <(rm x)",
				"PAGER=x git log", "git log $X", "git 'open", `"git x/../rm" y`, "git status & rm x", "git() { rm x; }; git a"},
			texts{"ls", "echo git status", "ls | wc"}},
		{"cmd", glob("rm *"), texts{"rm x", `\rm x`, `"r"m x`},
			texts{"true && rm x", "/bin/rm x", "sudo -u a rm x", "ls | xargs rm", "bash -c 'ls; rm x'", "echo $(rm x)", "$X x", "r{m,} x", "echo x | sh",
				"ENV rm x", "RM x", "/usr/bin/Env RM x", "SUDO Bash -c 'rm x'", "env -S'rm x'", "env --split-string='rm x'", "caffeinate rm x", "rm.exe x", `find . -exec rm {} \;`},
			texts{"ls *.go", "echo $HOME", "echo rm x", "bash build.sh", "[ -f a ]", `find . -name "fish "`}},
		{"cmd", glob("Rscript *"), texts{"Rscript a"}, texts{"rscript a", "env RSCRIPT a"}, texts{"R a"}},
		{"script", built(Regex("git push.*")), texts{"git push -f"}, texts{"git $X", "ls; git push"}, texts{"git pull"}},
		{"command", glob("cat docs/*"), texts{"cat docs/a"}, texts{"cat docs/../a", "cat docs/{a,b}"}, nil},
		{"command", glob("make && make test"), texts{"make && make test"}, nil, texts{"make"}},
		{"command", Equals(args.Text("reboot")), texts{"reboot"}, texts{"true; reboot"}, texts{"uptime"}},
	}
	for _, tt := range tests {
		t.Run(tt.argument+" "+tt.matcher.String(), func(t *testing.T) {
			for want, values := range map[Truth]texts{Yes: tt.yes, Maybe: tt.maybe, No: tt.no} {
				for _, value := range values {
					s := subjectIn(server, args.Value{}.With(tt.argument, args.Text(value)).JSON())
					if got := (Conditions{tt.argument: tt.matcher}).Hold(s); got != want {
						t.Errorf("%q: got %d, want %d", value, got, want)
					}
					if got := (Conditions{tt.argument: Not(tt.matcher)}).Hold(s); got != Yes-want {
						t.Errorf("not %q: got %d, want %d", value, got, Yes-want)
					}
				}
			}
		})
	}
}

func TestAValuePastItsLimitIsInDoubt(t *testing.T) {
	for _, tt := range []struct {
		argument, start string
		matcher         Matcher
		limit           int
	}{
		{"command", "git log ", built(Glob("git *")), 32 << 10},
		{"path", "docs/", built(Under("docs")), 4096},
	} {
		for size, want := range map[int]Truth{tt.limit: Yes, tt.limit + 1: Maybe} {
			value := args.Text(tt.start + strings.Repeat("a", size-len(tt.start)))
			if got := (Conditions{tt.argument: tt.matcher}).Hold(Call{Args: args.Value{}.With(tt.argument, value)}); got != want {
				t.Errorf("a %s of %d bytes: got %d, want %d", tt.argument, size, got, want)
			}
		}
	}
}

func TestConditionsOnStructure(t *testing.T) {
	x, big := Equals(args.Text("x")), built(args.ParseValue([]byte("9007199254740992")))
	tests := []struct {
		name       string
		conditions Conditions
		arguments  string
		hold       Truth
		outside    string
	}{
		{"an unnamed argument", Conditions{"a": x}, `{"a":"x","b":"hidden"}`, Yes, `"b" is not one`},
		{"missing", Conditions{"a": x}, `{}`, No, `"a" is missing`},
		{"missing under not", Conditions{"a": Not(x)}, `{}`, Maybe, `"a" is missing`},
		{"missing but free", Conditions{"a": Any()}, `{}`, No, ""},
		{"another value", Conditions{"a": x}, `{"a":"hidden"}`, No, `"a" is outside {equals: "x"}`},
		{"nested through a list", Conditions{"a.b": x}, `{"a":[{"b":"x"},{"b":"x"}]}`, Yes, ""},
		{"some of a list", Conditions{"a.b": x}, `{"a":[{"b":"x"},{}]}`, Maybe, `"a.b"`},
		{"a nested stranger", Conditions{"a.b": x}, `{"a":{"b":"x","c":1}}`, Yes, `"a.c" is not one`},
		{"a dotted key", Conditions{"a.b": x}, `{"a.b":"x"}`, Maybe, `"a.b"`},
		{"a dotted key that is meant", Conditions{`a\.b`: x}, `{"a.b":"x"}`, Yes, ""},
		{"another letter case", Conditions{"a": x}, `{"A":"x"}`, Maybe, `"A"`},
		{"an empty list", Conditions{"a": x}, `{"a":[]}`, Maybe, `"a"`},
		{"null", Conditions{"a": x}, `{"a":null}`, Maybe, `"a"`},
		{"at the maximum", Conditions{"n": built(Max(big))}, `{"n":9007199254740992}`, Yes, ""},
		{"one past it", Conditions{"n": built(Max(big))}, `{"n":9007199254740993}`, No, `"n"`},
		{"minus one", Conditions{"n": built(Max(big))}, `{"n":-1}`, Maybe, `"n"`},
		{"a number as text", Conditions{"n": Equals(big)}, `{"n":"9007199254740992"}`, Maybe, `"n"`},
		{"a number in disguise", Conditions{"n": built(Glob("1?9"))}, `{"n":1e9}`, Maybe, `"n"`},
		{"several at once", Conditions{"a": AllOf(built(Glob("?")), Not(x))}, `{"a":"x"}`, No, `{glob: "?", not: {equals: "x"}}`},
		{"either folder", Conditions{"a": AnyOf(built(Under("x")), built(Under("y")))}, `{"a":["x/1","y/2"]}`, Yes, ""},
		{"a command with its words apart", Conditions{"cmd": built(Glob("rm *"))}, `{"cmd":"env","args":["rm","x"]}`, Maybe, `"args"`},
		{"a command as a list", Conditions{"cmd": built(Glob("rm *"))}, `{"cmd":["sudo","rm -f","x"]}`, Maybe, `"cmd"`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			s := subjectIn(Server{}, tt.arguments)
			if got := tt.conditions.Hold(s); got != tt.hold {
				t.Errorf("Hold = %d, want %d", got, tt.hold)
			}
			got := tt.conditions.Outside(s)
			if !strings.Contains(got.String(), tt.outside) || (got.IsZero()) != (tt.outside == "") || strings.Contains(got.String(), "hidden") {
				t.Errorf("Outside = %q, want %q", got, tt.outside)
			}
		})
	}
}

func TestPathsAreHeldToRootsAndExcludes(t *testing.T) {
	server := linkedTree(t)
	server.Exclude, server.PathArgs = []string{"**/.env", "conf/key", "*.pem", "secrets/**"}, []string{"out"}
	for want, calls := range map[string][]string{
		"": {`{"path":"docs/new/a"}`, `{"path":"~/real/a"}`, `{"path":"BASE"}`, `{"path":"conf"}`, `{"content":"/etc/passwd"}`, `{"to":"a@b.example"}`, `{"url":"https://a.example/../.."}`},
		"outside the": {`{"path":"../a"}`, `{"path":"BASE2/a"}`, `{"path":"~"}`, `{"uri":"file:///etc/passwd"}`, `{"paths":["a","/a"]}`, `{"x":[{"targetDir":"/"}]}`,
			`{"FILE_NAME":"/a"}`, `{"out":"/a"}`, `{"path":"docs/out/a"}`, `{"path":"docs/out/../a"}`, `{"path":"docs/dangling"}`, `{"path":"new/../docs/out/a"}`, `{"files":{"../a":"x"}}`},
		"is excluded":        {`{"path":".env"}`, `{"path":"a/b/.ENV"}`, `{"path":"notes"}`, `{"path":"conf/key/a"}`, `{"path":"docs/a.pem"}`, `{"path":"docs/in/a"}`, `{"path":"secrets"}`},
		"cannot be followed": {`{"path":"loop"}`, `{"path":"~root"}`},
	} {
		for _, call := range calls {
			if got := subjectIn(server, call).OutsideRoots(); !strings.Contains(got.String(), want) || (got.IsZero()) != (want == "") {
				t.Errorf("%s: got %q, want %q", call, got, want)
			}
		}
	}
	move := subjectIn(server, `{"source":"conf","destination":"docs/conf"}`)
	move.LocalName = "move_file"
	if got := move.OutsideRoots(); !strings.Contains(got.String(), `holds what "conf/key" excludes`) {
		t.Errorf("moving a parent: got %q", got)
	}
}

func TestBadMatchersAreRefused(t *testing.T) {
	failure := func(_ Matcher, err error) error { return err }
	for name, err := range map[string]error{
		"open bracket": failure(Glob("[a")), "too many alternatives": failure(Glob(strings.Repeat("{a,b}", 20))),
		"lookahead": failure(Regex("(?=a)")), "out of the anchors": failure(Regex("a)|(b")), "open quote": failure(Regex(`\Qa`)),
		"glob as folder": failure(Under("a/*")), "URL as host": failure(Host("https://a.example")), "text as maximum": failure(Max(args.Text("5"))),
	} {
		if err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
