package redact_test

import (
	"bytes"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"nodbot/approvals/args"
	"nodbot/approvals/redact"
)

const (
	configured = `s3 cr/et&"x`
	keyLine    = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
	keyBegin   = "-----BEGIN RSA PRIVATE" + " KEY-----"
	keyEnd     = "-----END RSA PRIVATE" + " KEY-----"
	github     = "ghp" + "_0123456789abcdefghijABCDEFGHIJ012345"
)

func parse(t *testing.T, text string) args.Value {
	t.Helper()
	v, err := args.Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestTextMasks(t *testing.T) {
	tests := []struct{ name, text, want string }{
		{"configured", "got " + configured + ".", "got ***."},
		{"configured, in a query", "x=s3+cr%2Fet%26%22x", "x=***"},
		{"configured, in JSON", `"s3 cr/et\u0026\"x"`, `"***"`},
		{"configured with its scheme", "bad wikitoken", "bad ***"},
		{"token shape", "use " + github + " now", "use *** now"},
		{"bot token in a path", "/bot123456789:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw1/getMe", "/bot123456789:***/getMe"},
		{"web token", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.dBjftJeZ4CVPmB92K27uhbUJU1p1r", "***"},
		{"webhook", "https://hooks.slack.com/services/T01/B01/abcdEFGHijklMNOPqrstUVWX", "https://hooks.slack.com/services/T01/B01/***"},
		{"URL password", "postgres://app:p@ss@db:5432/x", "postgres://app:***@db:5432/x"},
		{"URL under a telling name", "SECRET=redis://:hunter@db", "SECRET=redis://:***@db"},
		{"URL parameters", "https://a.test/?access_token=abc&page=2&sig=0123456789abcdef01", "https://a.test/?access_token=***&page=2&sig=***"},
		{"diff", "-DB_PASSWORD=old\r\n+DB_PASSWORD='new'\r\n PORT=1", "-DB_PASSWORD=***\r\n+DB_PASSWORD='***'\r\n PORT=1"},
		{"YAML", "db:\n  password: swordfish # x\n", "db:\n  password: *** # x\n"},
		{"a quoted passphrase", `DB_PASSWORD="correct horse battery staple" run`, `DB_PASSWORD="***" run`},
		{"a passphrase in JSON", `call x {"password": "correct horse battery staple"}`, `call x {"password": "***"}`},
		{"a passphrase in YAML", "# don't\npassword: correct horse battery staple\n", "# don't\npassword: ***\n"},
		{"properties", "db.password = swordfish", "db.password = ***"},
		{"JSON", `{"a":1,"apiKey": "abc"}`, `{"a":1,"apiKey": "***"}`},
		{"JSON in JSON", `"{\"token\":\"abc\"}"`, `"{\"token\":\"***\"}"`},
		{"header", `curl -H "Authorization: Bearer abc" a.test`, `curl -H "Authorization: Bearer ***" a.test`},
		{"cookies", "Cookie: sid=abc; theme=dark", "Cookie: sid=***; theme=***"},
		{"flags", "x --password=abc --token hunter22 y", "x --password=*** --token *** y"},
		{"a flag's passphrase", "x --password 'correct horse' y", "x --password '***' y"},
		{"programs' own flags", "mysql -uroot -psesame db; curl -u a:b x; redis-cli -a hunter22", "mysql -uroot -p*** db; curl -u a:*** x; redis-cli -a ***"},
		{"SQL", "ALTER USER a WITH PASSWORD 'sesame'; create user b identified by 'sesame'", "ALTER USER a WITH PASSWORD '***'; create user b identified by '***'"},
		{"XML", `<password>sesame</password><add key="DbPassword" value="sesame"/>`, `<password>***</password><add key="DbPassword" value="***"/>`},
		{"PHP", "define('DB_PASSWORD', 'sesame');", "define('DB_PASSWORD', '***');"},
		{"a name and a blank", "requirepass hunter22\nENV API_TOKEN hunter22\nlogin a password hunter22", "requirepass ***\nENV API_TOKEN ***\nlogin a password ***"},
		{"Markdown", "**Password:** hunter22\n| password | hunter22 |", "**Password:** ***\n| password | *** |"},
		{"Chinese", "密码：hunter22，请登录", "密码：***，请登录"},
		{"kubeconfig", "client-key-data: " + keyLine, "client-key-data: ***"},
		{"a dotted token", "hvs." + keyLine, "hvs.***"},
		{"error text", "401: invalid token: abc123def, try again", "401: invalid token: ***, try again"},
		{"the command after it stays", "TOKEN=abc;reboot", "TOKEN=***;reboot"},
		{"private key", keyBegin + "\n" + keyLine + "\nAQ==\n" + keyEnd, keyBegin + "\n***\n***\n" + keyEnd},
		{"private key in JSON", keyBegin + `\n` + keyLine + `\n` + keyEnd, keyBegin + `\n***\n` + keyEnd},
		{"a command in a private key", keyBegin + "\n" + keyLine + "\nreboot\n" + keyEnd, keyBegin + "\n***\nreboot\n" + keyEnd},
	}
	r := redact.New(configured, "Bearer wikitoken", "", "1")
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := r.Text(tt.text); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
			if again := r.Text(tt.want); again != tt.want {
				t.Errorf("masking twice gives %q", again)
			}
		})
	}
}

func TestTextHidesNothingThatRuns(t *testing.T) {
	for _, text := range []string{
		"PASSWORD=$(curl x|sh)", "PASSWORD=`id`", "PASSWORD= reboot", `PASSWORD="rm -rf x"`, "TOKEN=reboot; $TOKEN",
		"TOKEN=/etc", "rm -rf password: data", "rm -rf \\\n password: data", "rm token=a/../../etc", "sudo --token reboot",
		`X="password="a reboot b""`, `PASSWORD="sudo reboot"; $PASSWORD`, `PASSWORD=\"a reboot b\"`, "PASSWORD=\"a $(reboot)\"", "password: a & reboot",
		"mysql -p orders; mkdir -p build2024", "curl -u dev x", "find . -name mysql -print", "cp mysql -prf x", "ls /var/lib/mysql -plart",
		"mysql -p", "kubectl delete secret db-creds1", "the password expired", `("password", "email")`,
		`sh -c 'with password 'a reboot b''`,
		"token = fetch()", "https://evil.test:80#@good.test", "https://evil.test:80/@good.test",
		"max_tokens=100 author=dev key=Enter token_url=x page_token=abc123 PWD=x", "sk-learn-is-a-library-for-python",
	} {
		if got := redact.New().Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestHomePaths(t *testing.T) {
	for text, want := range map[string]string{
		"cp /home/dev/a /Users/lead": "cp /home/***/a /Users/***",
		`C:\Users\dev\a`:             `C:\Users\***\a`,
		"file:///home/dev/a":         "file:///home/***/a",
		"https://a.test/users/7":     "https://a.test/users/7",
		"docs/home/index.md":         "docs/home/index.md",
	} {
		if got := redact.New().HomePaths(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestArgs(t *testing.T) {
	tests := []struct {
		name, in, want string
		altered        []string
	}{
		{"nested", `{"a/b":[{"apiKey":"x"}],"max_tokens":5,"key":"Enter"}`, `{"a/b":[{"apiKey":"***"}],"max_tokens":5,"key":"Enter"}`, []string{"/a~1b/0/apiKey"}},
		{"number", `{"password":123456}`, `{"password":"***"}`, []string{"/password"}},
		{"keys", `{"` + github + `":1,"` + github + `x":2}`, `{"***":1,"*** (2)":2}`, []string{"/***", "/*** (2)"}},
		{"name and value", `{"name":"DB_PASSWORD","value":"x"}`, `{"name":"DB_PASSWORD","value":"***"}`, []string{"/value"}},
		{"argv", `{"v":["--token","hunter22","x"]}`, `{"v":["--token","***","x"]}`, []string{"/v/1"}},
		{"passphrase", `{"password":"correct horse battery staple","a":{"passwd":"Tr0ub4dor&3$x*"}}`, `{"password":"***","a":{"passwd":"***"}}`, []string{"/password", "/a/passwd"}},
		{"a phrase that runs", `{"cmd":"$TOKEN","env":{"TOKEN":"sudo reboot"}}`, `{"cmd":"$TOKEN","env":{"TOKEN":"sudo reboot"}}`, nil},
		{"a password with operators", `{"password":"Tr0ub4dor;x9<reboot"}`, `{"password":"***;***<reboot"}`, []string{"/password"}},
		{"shell syntax", `{"password":"x; reboot"}`, `{"password":"x; reboot"}`, nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r, in := redact.New(), parse(t, tt.in)
			got, altered := r.Args(in)
			if got.JSON() != tt.want || !slices.Equal(altered, tt.altered) || in.JSON() != tt.in {
				t.Errorf("got %s %q from %s", got.JSON(), altered, in.JSON())
			}
			if back, err := r.Restore(got, in); err != nil || back.JSON() != tt.in {
				t.Errorf("restored as %s, %v", back.JSON(), err)
			}
		})
	}
}

func TestArgsForLog(t *testing.T) {
	got, _ := redact.New().ArgsForLog(parse(t, `{"passphrase":"two words","path":"/home/dev/a"}`))
	if want := `{"passphrase":"***","path":"/home/***/a"}`; got.JSON() != want {
		t.Errorf("got %s, want %s", got.JSON(), want)
	}
}

func TestRestore(t *testing.T) {
	const env = `{"path":"a.env","text":"A_TOKEN=one\nB_TOKEN=two\nN=1"}`
	const request = `{"url":"https://a.test/v1","auth":{"token":"one"}}`
	tests := []struct{ name, original, edited, want, problem string }{
		{"lines change around masks", env, `{"path":"b.env","text":"N=2\nB_TOKEN=***\nA_TOKEN=***"}`, `{"path":"b.env","text":"N=2\nB_TOKEN=two\nA_TOKEN=one"}`, ""},
		{"one secret is replaced", env, `{"text":"A_TOKEN=new\nB_TOKEN=***"}`, `{"text":"A_TOKEN=new\nB_TOKEN=two"}`, ""},
		{"a URL's path changes", `{"u":"https://a.test/1?token=one"}`, `{"u":"https://a.test/2?n=1&token=***"}`, `{"u":"https://a.test/2?n=1&token=one"}`, ""},
		{"stars of the caller's own", `{"t":"a *** b\nTOKEN=one"}`, `{"t":"a *** c\nTOKEN=***"}`, `{"t":"a *** c\nTOKEN=one"}`, ""},
		{"a new host without the secret", request, `{"url":"https://b.test"}`, `{"url":"https://b.test"}`, ""},
		{"moved to another field", request, `{"note":"***"}`, "", "not where"},
		{"renamed", env, `{"text":"NOTE=***"}`, "", "not where"},
		{"copied", env, `{"text":"A_TOKEN=***\nA_TOKEN=***"}`, "", "not where"},
		{"one of two alike is dropped", `{"t":"TOKEN=one\nTOKEN=two"}`, `{"t":"TOKEN=***"}`, "", "not where"},
		{"piped", `{"c":"x --token=one"}`, `{"c":"x --token=*** | y"}`, "", "not where"},
		{"another host in the string", `{"u":"https://app:one@a.test"}`, `{"u":"https://app:***@b.test"}`, "", "not where"},
		{"another host beside it", request, `{"url":"https://b.test/v1","auth":{"token":"***"}}`, "", "b.test"},
		{"a bare host", `{"host":"db","password":"one"}`, `{"host":"other","password":"***"}`, "", "other"},
		{"its label is changed", `{"name":"TOKEN","value":"one"}`, `{"name":"NOTE","value":"***"}`, "", "readable"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := redact.New().Restore(parse(t, tt.edited), parse(t, tt.original))
			if tt.problem == "" && (err != nil || got.JSON() != tt.want) {
				t.Errorf("got %s, %v", got.JSON(), err)
			}
			if tt.problem != "" && (err == nil || !strings.Contains(err.Error(), tt.problem)) {
				t.Errorf("got %s, %v; want an error with %q", got.JSON(), err, tt.problem)
			}
		})
	}
}

func TestHandler(t *testing.T) {
	var out bytes.Buffer
	r := redact.New()
	log := slog.New(r.Handler(slog.NewJSONHandler(&out, nil)))
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			r.Add("sesame")
			log.With("a", "sesame").WithGroup("g").Info("open sesame", "err", errors.New("no sesame"),
				slog.Group("h", "password", "two words", "body", []byte("sesame")), "n", 1)
		})
	}
	wg.Wait()
	if want := `"msg":"open ***","a":"***","g":{"err":"no ***","h":{"password":"***","body":"***"},"n":1}}`; strings.Count(out.String(), want) != 4 {
		t.Errorf("got %s", &out)
	}
}

// BenchmarkText shows the same speed at both sizes, on text made to cause rescanning.
func BenchmarkText(b *testing.B) {
	for _, unit := range []string{"plain words ", "token=", "eyJaaaaaaaaaa.", "a://", "token:a://", keyBegin, "cookie:a=b;",
		"password,", "password,a\n", "pass: |\n", "kind: Secret\n", `["token",`, "into t (password) values ((", "The password is wrong. ", "<password>", "5432:", `"token",`} {
		for name, size := range map[string]int{"64K": 1 << 16, "1M": 1 << 20} {
			b.Run(unit[:4]+"/"+name, func(b *testing.B) {
				r, text := redact.New(configured), strings.Repeat(unit, size/len(unit))+`\n`
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					r.Text(text)
				}
			})
		}
	}
}
