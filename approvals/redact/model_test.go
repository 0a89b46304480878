package redact_test

import (
	"errors"
	"strings"
	"testing"

	"nodbot/approvals/args"
	"nodbot/approvals/redact"
)

func TestAModelReadsNoPartOfASecret(t *testing.T) {
	r := redact.New(configured, "secret")
	for text, want := range map[string]string{
		"use " + github + " and " + configured:                        "use # and #",
		"DB_PASSWORD=p$ss&w(rd;1\r\nPORT=1":                           "DB_PASSWORD=#\r\nPORT=1",
		"DB_PASSWORD=correct horse\nURL=${DB_PASSWORD}":               "DB_PASSWORD=#\nURL=${DB_PASSWORD}",
		"export API_TOKEN=abc deploy --now":                           "export API_TOKEN=# deploy --now",
		`{"password": "a \"b\"; c|d", "n": 1}`:                        `{"password": "#", "n": 1}`,
		"db:\n  password: correct horse  \n  user: app":               "db:\n  password: #  \n  user: app",
		"- name: DB_PASSWORD\n  value: hunter\n- name: A\n  value: b": "- name: DB_PASSWORD\n  value: #\n- name: A\n  value: b",
		`{"name":"API_TOKEN","value":"a b"}`:                          `{"name":"API_TOKEN","value":"#"}`,
		keyLine + "\r\n" + keyEnd:                                     "#\r\n" + keyEnd,
		"CREATE USER a PASSWORD 'p;ss w'":                             "CREATE USER a PASSWORD '#'",
		"mysql -p'p;ss' <password>a$b</password>":                     "mysql -p'#' <password>#</password>",
		"password = swordfish":                                        "password = #",
		`{"text":"A=1\nDB_PASSWORD=hunter\nB=two words"}`:             `{"text":"A=1\nDB_PASSWORD=#\nB=two words"}`,
		"postgres://app:hunter@db/x":                                  "postgres://app:#@db/x",
		"config.env:3:DB_PASSWORD=hunter":                             "config.env:3:DB_PASSWORD=#",
		"config.env:3:DB_PASSWORD=hun$ter":                            "config.env:3:DB_PASSWORD=#",
		"     3\tpassword: swordfish":                                 "     3\tpassword: #",
	} {
		want = strings.ReplaceAll(want, "#", "[masked-secret]")
		if got := r.ForModel(text, ""); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
		if once := r.ForModel(text, "c1"); r.ForModel(once, "") != once {
			t.Errorf("masking %q again gives %q", once, r.ForModel(once, ""))
		}
	}
}

func TestAModelReadsCodeAsItIs(t *testing.T) {
	for _, text := range []string{
		"password = getpass()", "password = args.password", "self.token = token", "connect(user, password=password)", "\ttoken := next",
		"\tToken: cfg.Token,", "  password: string;", "def f(token: str, n: int):", `password = os.environ["X"]`, "password: ${DB_PASSWORD}",
		"token = await login()", "WITH PASSWORD '%s'", `curl -u "$USER:$TOKEN" x`, "mysql -p$PW", "Password string", "<password>${PW}</password>", "***bold*** and ***", "if password == other:", `password = input("Password: ")`, `token: "{{ vault_token }}"`,
	} {
		if got := redact.New().ForModel(text, ""); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAMaskIsFilledWhereItStoodOrRefused(t *testing.T) {
	const file = "PORT=1\nDB_PASSWORD=hunter\nURL=redis://:sesame@db\n"
	r := redact.New()
	read := r.ForModel(file, "c1")
	password, url := "[masked-secret-c1-19]", "[masked-secret-c1-39]"
	source := func(name string) (redact.Source, bool) { return redact.Source{Text: file}, name == "c1" }
	const refused = "refused"
	for written, want := range map[string]string{
		"# new\n" + read:              "# new\n" + file,
		"  DB_PASSWORD=" + password:   "  DB_PASSWORD=hunter",
		"***bold*** masked-secret":    "***bold*** masked-secret",
		"NOTE=" + password:            refused,
		"OTHER_TOKEN=" + password:     refused,
		password:                      refused,
		"DB_PASSWORD=" + url:          refused,
		"URL=redis://:" + url + "@x":  refused,
		"DB_PASSWORD=[masked-secret]": refused,
		"A=[masked-secret-c2-19]":     refused,
		"A=%5Bmasked-secret%5D":       refused,
		"A=masked-secret-c1-19":       refused,
	} {
		got, err := r.Unmask(args.Value{}.With("edits", args.Value{Kind: args.Array, Items: []args.Value{args.Text(written)}}), source)
		text := got.Fields[0].Value.Items[0].Text
		if errors.Is(err, redact.ErrMasked) {
			text = refused
		}
		if text != want {
			t.Errorf("%q: got %q, want %q", written, text, want)
		}
	}
}

func TestAModelGetsNoPartOfAPasswordWithADollar(t *testing.T) {
	if got := redact.New().ForModel("Server=db;Password=sword$fish*9;Port=1", ""); got != "Server=db;Password=[masked-secret];Port=1" {
		t.Errorf("got %s", got)
	}
}
