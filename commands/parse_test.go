package commands

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// meaning is all that a command holds, on one line.
func meaning(c Command) string {
	parts := []string{c.verb.name}
	add := func(name string, value any) {
		if text := fmt.Sprint(value); !slices.Contains([]string{"", "0", "0s", "false", "map[]"}, text) {
			parts = append(parts, name+text)
		}
	}
	add("", c.target)
	add("note:", c.note)
	for _, p := range c.pairs {
		add(p.key+"=", "<"+p.value+">")
	}
	add("uses:", c.uses)
	add("for:", c.duration)
	add("to:", c.to)
	add("globs:", c.globs)
	if c.arguments != nil {
		add("json:", c.arguments.JSON())
	}
	add("file:", c.argsFile)
	add("where:", c.where)
	add("client:", c.client)
	add("low:", c.lowRisk)
	add("since:", c.since)
	add("tool:", c.tool)
	add("by:", c.person)
	add("of:", c.of)
	add("last:", c.last)
	return strings.Join(parts, " ")
}

func parsed(text string) string {
	c, err := Parse(text)
	if err != nil {
		return "error: " + err.Error()
	}
	return meaning(c)
}

// clean holds every verb and flag. Words are parted by "|", so that a test can type them its own way.
var clean = []struct{ words, want string }{
	{"", "status"},
	{"--client|ci", "status client:ci"},
	{"status|--client|ci", "status client:ci"},
	{"list", "list"},
	{"ls|fs_*|--client|ci", "list fs_* client:ci"},
	{"pending|--client|ci", "pending client:ci"},
	{"servers", "servers"},
	{"schedules", "schedules"},
	{`run|fs_write|path=a.txt|content="It's two words"`, "run fs_write path=<a.txt> content=<It's two words>"},
	{`run|fs_write|{"path": "a b", "n": [1, 2.50]}`, `run fs_write json:{"path":"a b","n":[1,2.50]}`},
	{`why|fs_read|--client|ci|{"path": "A"}`, `why fs_read json:{"path":"A"} client:ci`},
	{"show|abc123", "show abc123"},
	{"audit|--since|7d|--tool|fs_read|--by|dev|--last|3|--to|slack:C1|--of|all", "audit to:slack:C1 since:7d tool:fs_read by:dev of:all last:3"},
	{"suggest|--of|all", "suggest of:all"},
	{"console", "console"},
	{"people", "people"},
	{"chats|add", "chats add"},
	{"language|zh", "language zh"},
	{"pair|abc123", "pair abc123"},
	{"withdraw|abc123", "withdraw abc123"},
	{"undo|abc123", "undo abc123"},
	{"stop|--client|ci", "stop client:ci"},
	{"new|--client|ci", "new client:ci"},
	{"approve|abc123", "approve abc123"},
	{"reject|abc123", "reject abc123"},
	{`edit|abc123|path="b c"`, "edit abc123 path=<b c>"},
	{"on|fs_write|--once|--client|ci", "on fs_write uses:1 client:ci"},
	{"allow|fs_write|--once|--client|ci", "allow fs_write uses:1 client:ci"},
	{"allow|--times|3|fs_write|--for|1h30m|--to|dev", "allow fs_write uses:3 for:1h30m0s to:dev"},
	{"allow|fs_write|--times=3|--for|10|minutes", "allow fs_write uses:3 for:10m0s"},
	{`allow|sh_run|--arg|cwd=docs/**|--arg|cmd="git log --oneline *"`, "allow sh_run globs:map[cmd:git log --oneline * cwd:docs/**]"},
	{`allow|fs_write|--args|{"path": "A", "n": 10000000000000000001}`, `allow fs_write json:{"path":"A","n":10000000000000000001}`},
	{"allow|fs_write|--args-file|Plan.json", "allow fs_write file:Plan.json"},
	{"revoke|all|--client|ci", "revoke all client:ci"},
	{"off|fs_*|--chat", "off fs_* where:chat"},
	{"off|fs_write|--global", "off fs_write where:global"},
	{"off|fs_write|--client|ci", "off fs_write client:ci"},
	{"manual|fs:write|--chat", "manual fs:write where:chat"},
	{"manual|fs_write|--global", "manual fs_write where:global"},
	{"manual|fs_write|--client|ci", "manual fs_write client:ci"},
	{"auto|fs_read|--times|2|--for|5m|--global", "auto fs_read uses:2 for:5m0s where:global"},
	{"auto|fs_read|--once|--client|ci", "auto fs_read uses:1 client:ci"},
	{"auto|--risk|low|--chat", "auto where:chat low:true"},
	{"reset|fs_read|--global", "reset fs_read where:global"},
	{"reset|fs_read|--chat", "reset fs_read where:chat"},
	{"reset|--risk|low|--client|ci", "reset client:ci low:true"},
	{"incident|fs_read", "incident fs_read"},
	{"pause", "pause"},
	{"resume", "resume"},
	{"reload", "reload"},
	{"reconnect|wiki", "reconnect wiki"},
	{"accept|wiki", "accept wiki"},
	{"break-glass|abc123", "break-glass abc123"},
	{"whoami", "whoami"},
	{"help|allow", "help allow"},
	{"--help", "help"},
	{"allow|--help", "help allow"},
}

func TestEveryVerbAndFlagIsRead(t *testing.T) {
	tried := map[string]bool{}
	for _, tt := range clean {
		words := strings.Split(tt.words, "|")
		if got := parsed("/mcp " + strings.Join(words, " ")); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.words, got, tt.want)
		}
		name, _, _ := strings.Cut(tt.want, " ")
		for _, word := range append(words, "") {
			tried[name+word] = true
		}
	}
	for _, v := range verbs() {
		for _, flag := range append([]string{""}, v.flags...) {
			if flag != "" {
				flag = "--" + flag
			}
			if !tried[v.name+flag] {
				t.Errorf("no case has %s %s", v.name, flag)
			}
		}
		for _, alias := range v.aliases {
			if findVerb(alias).name != v.name {
				t.Errorf("%s is not %s", alias, v.name)
			}
		}
	}
}

// onPhone types the words with a random choice of what keyboards and clipboards do.
func onPhone(r *rand.Rand, words []string) string {
	oneOf := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	fixed := func(word string) string {
		return oneOf(word, strings.ToUpper(word), strings.ToUpper(word[:1])+word[1:], width.Widen.String(word))
	}
	space := func() string {
		return oneOf(" ", " ", "  ", "\u00a0", "\u3000", "\u202f", "\t", "\r\n", " \u200e", "\u200b ")
	}
	quotes := [][]rune{[]rune(`""`), []rune("“”"), []rune("„“"), []rune("«»"), []rune("””"), []rune("＂＂")}[r.IntN(6)]

	text, ticked := oneOf("", "\ufeff", " ")+fixed(oneOf("/mcp", "mcp")), false
	for i, word := range words {
		name, isFlag := strings.CutPrefix(word, "--")
		switch {
		case word == "":
		case isFlag:
			word = oneOf("--", "—", "–", "-", "——", "－－", "−") + fixed(name)
		case i == 0:
			word = fixed(word)
		case strings.Contains(word, `"`):
			for n := range strings.Count(word, `"`) {
				at := strings.LastIndex(word, `"`)
				if at >= 0 && quotes[0] != '"' {
					word = word[:at] + string(quotes[1-n%2]) + word[at+1:]
				}
			}
			if strings.HasPrefix(word, "{") && r.IntN(2) == 0 {
				word, ticked = oneOf("`"+word+"`", "```json\r\n"+word+"\r\n```", "```"+word+"```"), true
			}
			word = strings.NewReplacer(": ", oneOf(": ", ":\u00a0", "："), "=", oneOf("=", "＝")).Replace(word)
		case r.IntN(3) == 0 && word != "minutes":
			word, ticked = "`"+word+"`", true
		case r.IntN(3) == 0 && !strings.ContainsAny(word, "=."):
			word = width.Widen.String(word)
		}
		text += space() + word
	}
	if !ticked {
		text = oneOf(text, text, "`"+text+"`", "```\n"+text+"\n```", "```text\n"+text+"\n```")
	}
	return text + oneOf("", "", ".", "。", "!", " .", ". ", "\n")
}

func TestWhatAPhoneChangesMakesNoDifference(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 2))
	for _, tt := range clean {
		for range 100 {
			text := onPhone(r, strings.Split(tt.words, "|"))
			if got := parsed(text); got != tt.want {
				t.Errorf("%q\n got %s\nwant %s", text, got, tt.want)
				break
			}
		}
	}
}

func TestValuesStayAsTheyWereTyped(t *testing.T) {
	for name, tt := range map[string]struct{ text, want string }{
		"a note":                       {"/mcp reject abc  Use “staging” — it's --safer.", "reject abc note:Use “staging” — it's --safer."},
		"a bare value's last stop":     {"/mcp run fs_list path=.", "run fs_list path=<.>"},
		"dashes and wide letters":      {"/mcp run t_x a=—Ａ b=x=y", "run t_x a=<—Ａ> b=<x=y>"},
		"an emoji's joiners":           {"/mcp run t_x a=👩\u200d💻", "run t_x a=<👩\u200d💻>"},
		"a non-joiner in Persian":      {"/mcp run t_x a=می\u200cروم", "run t_x a=<می\u200cروم>"},
		"an empty value":               {`/mcp run t_x a= b=""`, "run t_x a=<> b=<>"},
		"curly quotes inside JSON":     {`/mcp run t_x {"a": "“hi”, he said"}`, `run t_x json:{"a":"“hi”, he said"}`},
		"JSON in a shell's quotes":     {`/mcp allow t_x --args '{"a": "it's"}'`, `allow t_x json:{"a":"it's"}`},
		"JSON in full-width brackets":  {`/mcp run t_x ｛“a”：“，”，“b”：1｝`, `run t_x json:{"a":"，","b":1}`},
		"a glob's braces":              {"/mcp allow t_x --arg path={a,b}?", "allow t_x globs:map[path:{a,b}?]"},
		"a quoted name":                {`/mcp off "t_a b?"`, "off t_a b?"},
		"a value that looks like flag": {`/mcp allow t_x --args-file "--x.json"`, "allow t_x file:--x.json"},
		"code after the name":          {"mcp `allow fs_write --times 2`", "allow fs_write uses:2"},
		"a question":                   {"/mcp why fs_write?", "why fs_write"},
		"a question mark alone":        {"/mcp ?", "help"},
	} {
		if got := parsed(tt.text); got != tt.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, tt.want)
		}
	}
}

func TestAMistakeNamesItsFix(t *testing.T) {
	for text, want := range map[string]string{
		"/mcp alow fs_write":                         "Did you mean /mcp allow?",
		"mcp aprove abc":                             "Did you mean /mcp approve?",
		"/mcp frobnicate":                            "/mcp help all lists them.",
		"/mcp allow":                                 "It needs a tool's name.\nUsage: /mcp allow TOOL [--once",
		"/mcp approve":                               "It needs a call's id.",
		"/mcp revoke":                                "a grant's id, or all",
		"/mcp reconnect":                             "a server's name",
		"/mcp allow t_x --tims 3":                    "Did you mean --times?",
		"/mcp allow t_x --global":                    "/mcp allow has no flag --global. Nothing was changed.",
		"/mcp allow t_x once":                        "Did you mean --once?",
		"/mcp allow t_x — once":                      "no space after its dashes",
		"/mcp allow t_x t_y":                         `I did not expect "t_y".`,
		"/mcp allow t_x --once --times 2":            "not both",
		"/mcp allow t_x --arg a=b --args {}":         "not both",
		"/mcp allow t_x --times 2 --times 3":         "given twice",
		"/mcp allow t_x --arg a=b --arg a=c":         "{one,other}",
		"/mcp allow t_x --once=2":                    "takes no value",
		"/mcp allow t_x --times 0":                   "from 1 up",
		"/mcp allow t_x --times -1":                  "from 1 up",
		"/mcp allow t_x --times --for 1h":            "--times needs a value",
		"/mcp allow t_x --args-file=":                "--args-file needs a value",
		`/mcp allow t_x --args " "`:                  "--args needs a value",
		`/mcp allow t_x --to=""`:                     "--to needs a value",
		"/mcp off t_x --client=":                     "--client needs a value",
		"/mcp allow t_x --for 10":                    "--for: ",
		"/mcp allow t_x --arg path":                  "KEY=GLOB",
		"/mcp allow t_x --arg path=a[":               "--arg path: ",
		`/mcp allow t_x --args {"a":1,"a":2}`:        "--args: ",
		"/mcp allow t_x --args [1]":                  "one JSON object",
		"/mcp auto":                                  "a tool, or else --risk low",
		"/mcp auto t_x --risk low":                   "a tool, or else --risk low",
		"/mcp auto --risk high":                      "Only --risk low",
		"/mcp off t_x --chat --global":               "not both",
		"/mcp run t_x a=two words":                   "quotes around a value",
		`/mcp run t_x a="open`:                       "never closed",
		"/mcp run t_x a=`open":                       "never closed",
		"/mcp run t_x" + strings.Repeat(" a=b", 201): "more than 200 words",
	} {
		if got := parsed(text); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, want) {
			t.Errorf("%.60s\n got %s\nwant an error with %q", text, got, want)
		}
	}
}

func TestOtherTextIsForTheAgent(t *testing.T) {
	for _, text := range []string{"", "hello", "mcpx list", "/mcps", `"mcp" list`, "MCP is a protocol", "mcp how does it work?", "what does /mcp list do", "`open"} {
		if _, err := Parse(text); !errors.Is(err, ErrNotCommand) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 1))
	for _, tt := range clean {
		f.Add(onPhone(r, strings.Split(tt.words, "|")))
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := Parse(text)
		if err != nil {
			if reply := err.Error(); !utf8.ValidString(reply) || len(reply) > 2000 {
				t.Fatalf("the reply is %q", reply)
			}
			return
		}
		if c.uses < 0 || c.duration < 0 || (c.verb.target != "" && c.verb.target[0] != '[' && c.target == "") {
			t.Fatalf("it was read as %s", meaning(c))
		}
		if padded := parsed(" " + text + "\n"); padded != meaning(c) {
			t.Fatalf("it was read as %q, but with spaces around it as %q", meaning(c), padded)
		}
	})
}

func TestHelpExplainsEveryFlagAndItsExamplesParse(t *testing.T) {
	for _, v := range verbs() {
		if c, err := Parse("/mcp " + cmp.Or(v.example, v.name)); err != nil || c.verb.name != v.name || v.about.IsZero() {
			t.Errorf("%s needs a sentence and an example of its own: %v", v.name, err)
		}
		for _, flag := range v.flags {
			if help := v.helpOnFlag(flag).String(); !strings.HasPrefix(help, "--"+flag+" ") {
				t.Errorf("%s --%s is explained as %q", v.name, flag, help)
			}
		}
	}
}
