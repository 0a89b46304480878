package redact_test

import (
	"encoding/base64"
	"errors"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"nodbot/approvals/args"
	"nodbot/approvals/redact"
)

// In each text, «…» is hidden from everyone, and ‹…› only where nothing runs, since a shell could run it.
var layouts = map[string]string{
	"block scalar":       "db:\n  password: |\n    «hunter2x»\n\n    ‹correct horse›\n  user: app1234\n",
	"folded, in a list":  "- api_key: >-\r\n    «abc123def»\r\n  name: web1234\r\n",
	"on the next line":   "password:\n  «hunter2x»\ntoken:\n  name: web1234\n",
	"block in JSON":      `{"text":"password: |\n  «hunter2x»\nuser: app1234"}`,
	"block in a diff":    "@@ -1,3 +1,3 @@\n password: |\n-  «hunter2x»\n+  «hunter3x»\n user: app1234",
	"block in a listing": "     1\tpassword: |\n     2\t  «hunter2x»\n     3\tuser: app1234",
	"CSV":                "\ufeffid,user,password,note\r\n1,dev,«swordfish»,x\r\n2,\"a, b\",\"‹p,w; d›\",y\r\n\r\n3,c,d,e",
	"CSV, first column":  "Here they are, as CSV:\npassword,user\n«swordfish»,dev\n",
	"CSV in JSON":        `{"content":"user,password\ndev,«swordfish»\nlead,«hunter2x»"}`,
	"CSV with a gap":     "user,role,password\ndev,«hunter2x»\nlead,owner,«swordfish»",
	"CSV, odd names":     "user,password,2fa,seen (UTC)\ndev,«swordfish»,yes,today\n",
	"CSV, long cell":     "user,password,note\ndev,«swordfish»,\"a\n\nb\"\nlead,«opensesame»,\n",
	"psql, a count":      " password | count(*) | ?column?\n---+---+---\n «hunter2x» | 1 | 2\n",
	"psql, expanded":     "-[ RECORD 1 ]--\nuser    | dev\napi_key | «abc123def456»\n",
	"a subscript":        `os.environ["API_KEY"] = "«abc123def»"; conf['password'] = '«hunter2x»'`,
	"aws configure":      "aws configure set aws_secret_access_key «wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY»",
	"source code":        "self.password = \"«swordfish»\"\n",
	"CSV, inches":        "user,password,note\ndev,«swordfish»,5\"\nlead,«opensesame»,\nops,«sesame»,3\"\n",
	"a short name":       "USER: dev\nPASS: «hunter2x»\n",
	"TSV":                "user\tAPI Key\ndev\t«abc123def456»\nlead\tNULL\n",
	"Markdown":           "| User | **Password** |\n|---|:-:|\n| dev | «hunter2x» |\n| lead | ‹swordfish› |\n",
	"psql":               " id | password_hash \n----+-------\n  1 | «hunter2x»\n  2 | \n  3 | ‹swordfish›\n(3 rows)\n",
	"psql, one column":   " password \n----------\n ‹swordfish›\n(1 row)\n",
	"mysql":              "+--+--+\n| user | token |\n+--+--+\n| dev | «abc123def456» |\n+--+--+\n",
	"aligned":            "USER   PASSWORD   AGE\ndev    «hunter2x»   3d\n",
	"a bare column":      "password\n«hunter2x»\n«hunter3x»\n",
	"INSERT":             "INSERT INTO users (name, password, at) VALUES ('a,b', '«swordfish»', now()), ('c', '‹a b;›', 'x');",
	"pg_dump":            "COPY public.users (id, name, \"password\") FROM stdin;\n1\tdev\t«hunter2x»\n2\tlead\t‹swordfish›\n3\tops\t\\N\n\\.\n4\ta\tweb1234",
	"pg_dump in JSON":    `{"text":"COPY keys (api_key, at) FROM stdin;\n«abc123def456»\ttoday\n\\.\n"}`,
	"columns and rows":   `Result: {"rows":[["dev","«swordfish»"],["lead",«123456»]],"columns":[{"name":"user"},{"name":"password"}]}`,
	"rows, cut off":      `[["user","password"],["dev","«swordfish»"],["le`,
	"XML":                "<a:Password Type=\"t\">«swordfish»</a:Password><apiKey>«abc»</apiKey><secret><![CDATA[‹a<b›]]></secret><password>\n  «hunter2x»\n</password>",
	"XML attributes":     `<db user="app" password="«swordfish»"/><entry key="db.password">«swordfish»</entry>`,
	"plist":              "<key>APIToken</key>\n\t<string>«swordfish»</string>\n<key>Name</key><string>web1234</string>",
	"name and value":     "<name>db.password</name><value>«swordfish»</value>",
	"env in a diff":      "@@ -1 +1 @@\n+- name: DB_PASSWORD\n+  value: «swordfish»\n",
	"env with a block":   "- name: DB_PASSWORD\n  value: |\n    «hunter2x»\n- name: A\n  value: web1234",
	"a parameter":        `{"Name": "/prod/db/password", "Type": "SecureString", "Value": "«swordfish»"}`,
	"Secret":             "data:\n  url: «c3dvcmRmaXNo»\nkind: Secret\nmetadata:\n  name: db1234\nstringData:\n  conf: |\n    ‹a: b c›\n  pin: \"«1234»\"\n---\nkind: ConfigMap\ndata:\n  url: web1234\n",
	"Secrets in a list":  "items:\n- data:\n    a: «YWJj»\n  kind: Secret\n  metadata:\n    annotations:\n      applied: |\n        {\"data\":{\"a\":\"«YWJj»\"},\"kind\":\"Secret\"}\n- data:\n    a: YWJj\n  kind: ConfigMap\n",
	"Secret in JSON":     `{"data": {"url": "«YWJj»"}, "kind": "Secret", "metadata": {"name": "db1234"}}`,
	".netrc":             "machine a.test login dev password «swordfish»\nmachine b\n  login dev\n  password «sesame»\n",
	".pgpass":            "db.test:5432:app:dev:«swordfish»\n*:*:*:lead:«sesame»\ndb:5432:*:dev:«sesame»\n",
	".htpasswd":          "dev:$apr1$abcdefgh$«Zx8Qw1Er5Ty7Ui9Op0AsD.»\nlead:{SHA}«W6ph5Mm5Pz8GgiULbPgzG37mj9g=»",
	".npmrc":             "//r.test/:_authToken=«swordfish»\n//r.test/:_password=«c2VzYW1l»\n_auth=«ZGV2OnB3ZA==»",
	"docker":             `{"auths":{"r.test":{"auth":"«ZGV2OnB3ZA==»"}}}`,
	"prose":              "Hi, the password is «hunter2x». My API key is «abc123def», and the password for the staging db was changed to «p@ssword»",
	"prose, quoted":      `the password is "«swordfish»", the wifi password is “‹correct horse›”; set the token to «abc123def»; the password is «123456».`,
}

var (
	always = regexp.MustCompile(`«.*?»`)
	inert  = regexp.MustCompile(`‹.*?›`)
	marks  = strings.NewReplacer("«", "", "»", "", "‹", "", "›", "")
)

func TestSecretsApartFromTheirNames(t *testing.T) {
	r := redact.New()
	for name, marked := range layouts {
		t.Run(name, func(t *testing.T) {
			text, onCard := marks.Replace(marked), always.ReplaceAllString(marked, redact.Mask)
			hidden := inert.ReplaceAllString(onCard, redact.Mask)
			logged, _ := r.ArgsForLog(args.Text(text))
			for reader, got := range map[string][2]string{
				"a card":       {r.Text(text), marks.Replace(onCard)},
				"a card again": {r.Text(r.Text(text)), marks.Replace(onCard)},
				"a receipt":    {r.Result(text), hidden},
				"the log":      {logged.Text, hidden},
				"the model":    {r.ForModel(r.ForModel(text, ""), ""), strings.ReplaceAll(hidden, redact.Mask, "[masked-secret]")},
			} {
				if got[0] != got[1] {
					t.Errorf("%s has %q, want %q", reader, got[0], got[1])
				}
			}

			source := func(string) (redact.Source, bool) { return redact.Source{Text: text}, true }
			read := r.ForModel(text, "c1")
			if back, err := r.Unmask(args.Text(read), source); err != nil || back.Text != text {
				t.Errorf("written back as %q, %v", back.Text, err)
			}
			mask := regexp.MustCompile(`\[masked-secret.*?\]`).FindString(read)
			if moved, err := r.Unmask(args.Text("note "+mask), source); !errors.Is(err, redact.ErrMasked) {
				t.Errorf("moved as %q, %v", moved.Text, err)
			}
		})
	}
}

func TestARowIsNotWrittenBackWithoutItsHeader(t *testing.T) {
	const file = "user,password\ndev,swordfish\n"
	r := redact.New()
	renamed := strings.Replace(r.ForModel(file, "c1"), "password", "note", 1)
	if got, err := r.Unmask(args.Text(renamed), func(string) (redact.Source, bool) { return redact.Source{Text: file}, true }); err == nil {
		t.Errorf("the model could read %q back", got.Text)
	}
}

func TestTextAboutSecretsStaysAsItIs(t *testing.T) {
	for _, text := range []string{
		"The password is wrong. The password is base64-encoded, the token is SHA256, the secret is 32-bytes, and the password is argon2id.",
		"The password is 12 characters long, and the token is valid for 3600s. Pass the token to step2. Set the password to `DB_PASSWORD`.",
		"the default password is\nunset; on this machine the password expired", "max_tokens is 4096x; the key is Enter2x",
		"| Provider | API key | Password |\n|---|---|---|\n| OpenAI | `OPENAI_API_KEY` | Set by the owner |\n| Local | none | Required |",
		"token,count\nthe,5\n", "name,max_tokens\ngpt,abc123def\n", "test,pass\nlogin,failed\n", "Password\n--------\nChoose\n",
		"from x import (\n    user, password, host,\n    port, name, other,\n)", "connect(\n    user,\n    password,\n    sha256sum,\n)",
		"f(\n    a, token, b,\n    c, index1, d)", "[\n  \"Token\"\n],\n\"ec2Describe\"\n", "const (\n\tPassword\n\tOther\n)", "type T struct {\n\tPassword  string\n\tSum256x   int\n}", "| name | dev |\n| password | set |\n| host | example |",
		`{"required":["user","password"],"examples":[["a","b"]]}`, "use --token <token> or <password>", `<string name="password">Your password</string>`,
		"password:\n  type: string\n", "secret: |\nnext: line1234", "kind: SealedSecret\ndata:\n  a: b\n", "subjects:\n- kind: Secret\n  name: db\ndata:\n  a: b\n",
		"--- PASS: TestSha256 (0.00s)\nPASS: test_login\n", `{"pass": 12, "fail": 0}`, "permissions:\n  id-token: write\n",
		"self.token = nextchar\nconst clientSecret = process.env.CLIENT_SECRET;", "user, password (hashed), 2 more\nsee, below, please\n",
		"COPY go.mod go.sum ./\nCOPY t (id, name) FROM stdin;\n1\tweb1234", "https://a.test:8443/@scope/name", "https://a.test/v1:get/a@b",
		"root:x:0:0:root:/root:/bin/bash", "2001:5432:ab:cd:ef:1:2:3", "main.go:12:5:a:b", "awk '{print $1$2}'", "INSERT INTO t (a, password) VALUES ($1, $2)",
	} {
		if got := redact.New().ForModel(text, ""); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestNoLayoutHidesACommandOnACard(t *testing.T) {
	for _, text := range []string{
		"password: |\n  reboot", "password: |\n  rm -rf x1y2z3", "a | password\ncurl x | python3", "rm\tpassword\nrm\tdata", "a,password\nb,x;reboot",
		"<token>x reboot</token>", "the password is $(reboot1)", "into t (password) values ('a reboot')", "a:5432:b:c:d;reboot",
	} {
		if got := redact.New().Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestArgsWithRowsOrASecret(t *testing.T) {
	for _, marked := range []string{
		`{"columns":["user","password"],"rows":[["dev","«swordfish»"],["lead",null]]}`,
		`{"values":[["user","password"],["dev","«swordfish»"]]}`,
		`{"manifest":{"data":{"name":"«YWJj»"},"kind":"Secret","metadata":{"name":"db"}}}`,
	} {
		r, in := redact.New(), parse(t, marks.Replace(marked))
		got, _ := r.Args(in)
		if back, err := r.Restore(got, in); got.JSON() != always.ReplaceAllString(marked, redact.Mask) || err != nil || !back.Equal(in) {
			t.Errorf("%s became %s, and was restored as %s, %v", in.JSON(), got.JSON(), back.JSON(), err)
		}
	}
}

func TestStored(t *testing.T) {
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	wrapped := encode(strings.Repeat("x ", 15) + github)
	for in, want := range map[string]string{
		`{"args":{"password":"hunter2x"},"target":"use hunter2x"}`: `{"args":{"password":"[masked-secret]"},"target":"use [masked-secret]"}`,
		`{"password":"a; b | c"}`:                                  `{"password":"[masked-secret]"}`,
		`{"data":"` + encode("\xffTOKEN=sesame") + `"}`:            `{"data":"` + encode("\xffTOKEN=******") + `"}`,
		`["` + wrapped[:60] + `\n` + wrapped[60:] + `"]`:           `["` + encode(strings.Repeat("x ", 15)+strings.Repeat("*", len(github))) + `"]`,
		`{"password":"***","text":"TOKEN=*** x","secrets":2}`:      "",
	} {
		var record args.Value
		if err := record.UnmarshalJSON([]byte(in)); err != nil {
			t.Fatal(err)
		}
		if got, found := redact.New().Stored(record); found != (want != "") || found && got.JSON() != want {
			t.Errorf("%s became %s, %t", in, got.JSON(), found)
		}
	}
}

func TestShuffledLayoutsAreMaskedWithoutAPanic(t *testing.T) {
	var all strings.Builder
	for _, text := range slices.Sorted(maps.Values(layouts)) {
		all.WriteString(marks.Replace(text) + "\n")
	}
	r, random, source := redact.New(), rand.New(rand.NewPCG(1, 2)), all.String()
	for range 3000 {
		text := ""
		for range 1 + random.IntN(4) {
			from := random.IntN(len(source))
			text += source[from:min(len(source), from+random.IntN(90))]
		}
		r.Text(text)
		if masked, _ := r.StoredBytes([]byte(text)); len(masked) != len(text) {
			t.Fatalf("%q became %q", text, masked)
		}
	}
}

func TestAPasswordWithASlashInAURL(t *testing.T) {
	if got := redact.New().ForModel("postgres://app:aB3/x+Yz9=@db.test/app", ""); got != "postgres://app:[masked-secret]@db.test/app" {
		t.Errorf("the model reads %q", got)
	}
}
