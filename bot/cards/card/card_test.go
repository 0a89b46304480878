package card_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
)

const secret = "configured-secret-1"

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func setting(more ...policy.Person) card.Setting {
	team := []policy.Person{{Name: "lead", Role: "owner"}, {Name: "oncall", Role: "approver"}, {Name: "dev", Role: "member"}}
	return card.Setting{
		Policy: &policy.Policy{People: append(team, more...)}, Redactor: redact.New(secret),
	}
}

var (
	everything = people.Options{Approve: true, Grant: true, BreakGlass: true, Edit: true, Withdraw: true, Show: true, AskAgain: true, LetAskAgain: true}
	opened     = card.View{Can: everything, Opened: true}
)

func waiting(t testing.TB, arguments string) calls.Call {
	t.Helper()
	parsed, err := args.Parse([]byte(arguments))
	if err != nil {
		t.Fatal(err)
	}
	return calls.Call{
		ID: "abcd2345", State: calls.Pending, Card: &calls.Card{}, Created: noon, Deadline: noon.Add(10 * time.Minute),
		Terms:     calls.Terms{Risk: policy.High, Quorum: policy.Quorum{Need: 1}},
		LocalName: "write", Request: calls.Request{Tool: "fs_write", Args: parsed, Requester: policy.Actor{Name: "dev", Role: "member", ID: "slack:U0DEV"}},
	}
}

func labels(c chat.Card) string {
	var rows []string
	for _, row := range c.Buttons {
		var labels []string
		for _, button := range row {
			labels = append(labels, button.Label)
		}
		rows = append(rows, strings.Join(labels, "|"))
	}
	return strings.Join(rows, "\n")
}

func TestFromQuestionToReceipt(t *testing.T) {
	call := waiting(t, `{"content":"one\ntwo\n","path":"notes.txt"}`)
	call.Description, call.Words, call.Reason, call.Card.Label = "Write a file. It has many options.", "Note\nthis down", "It was asked for.", "PROD"
	call.Card.Preview = calls.Preview{Text: msg.Text("\\ New file\n@@ -0,0 +1,2 @@\n+one\n+two"), Diff: true, Covers: []string{"content"}}
	call.Effects = effects.NewReport(effects.Part{Effects: effects.Edit, Action: effects.Write, Targets: []string{"notes.txt"}})
	expect := func(want string) {
		t.Helper()
		drawn := setting().Draw(call, opened)
		if got := strings.TrimSpace(drawn.Text().String() + "\n" + labels(drawn)); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
	expect(`🔴 Write notes.txt · fs_write · high risk · PROD · dev asked “Note this down”
“Write a file.”
path: notes.txt
content: new file, 2 lines
+one
+two
Cannot be undone from here.
The model's reason: It was asked for.
Call abcd2345 · expires 12:10 UTC · Allow, under More, covers dev's calls here with the same path
Approve|Reject|Edit
Allow 5 more like this
Reject with note|Withdraw`)

	call.State, call.Decision, call.DecidedBy, call.Decided = calls.Succeeded, audit.ApprovedByUser, []string{"lead"}, noon
	expect(`✅ Write notes.txt · fs_write succeeded · PROD · for dev
path: notes.txt
content: new file, 2 lines
+one
+two
Approved by lead at 12:00 UTC. It ran once.
Call abcd2345`)
}

func TestArgumentsCannotBeMisread(t *testing.T) {
	var filler strings.Builder
	for i := range 30 {
		fmt.Fprintf(&filler, `"a%d":1,`, i)
	}
	tests := []struct {
		name, arguments, want string
		showAll               bool
	}{
		{"a number", `{"n":10000000000000000000001}`, "n: 10000000000000000000001\n", false},
		{"a string of digits", `{"n":"12"}`, `n: "12"`, false},
		{"a string that reads as true, with a line break", `{"n":"true\n"}`, `n: "true\n"`, false},
		{"a string that starts as a list", `{"n":"[1, x]"}`, `n: "[1, x]"`, false},
		{"an empty string", `{"n":""}`, `n: ""`, false},
		{"outer blanks", `{"path":"a "}`, `path: "a "`, false},
		{"a last line break", `{"command":"ls\n"}`, "command: ls⏎\n", false},
		{"the mark for one", `{"command":"ls⏎"}`, "command: ls⟨U+23CE⟩\n", false},
		{"a right-to-left override", `{"path":"a\u202etxt.exe"}`, "path: a⟨U+202E⟩txt.exe", false},
		{"a zero-width space in a name", `{"pa\u200bth":"a"}`, `"pa⟨U+200B⟩th": a`, false},
		{"a stack of accents", `{"path":"a\u0301\u0301\u0301\u0301\u0301"}`, "\u0301⟨U+0301⟩", false},
		{"a Cyrillic letter among Latin ones", `{"url":"https://ex\u0430mple.com"}`, "⚠️ A word in url mixes Latin", false},
		{"a name that poses as a line", `{"x\nApproved by lead":1}`, `"x\nApproved by lead": 1`, false},
		{"a name that poses as a label", `{"Preview":"No change"}`, `"Preview": No change`, false},
		{"a value that poses as part of the title", `{"path":"a” · low risk · “b"}`, "“a’ - low risk - ‘b” · high risk · for dev", false},
		{"a made-up count", `{"path":"a⟨… 9 more characters …⟩b"}`, "path: a⟨U+27E8⟩… 9 more", false},
		{"a made-up mask", `{"command":"rm ***"}`, "Nothing is masked: *** is really there.", false},
		{"masks", `{"command":"` + secret + ` and ` + secret + `"}`, "command: *** and ***\n2 secrets masked.", true},
		{"masks of both kinds", `{"command":"` + secret + ` ***"}`, "1 secret masked; any other *** is really there.", true},
		{"a long value", `{"note":"start` + strings.Repeat("x", 1000) + `end"}`, "x⟨… 768 more characters …⟩x", true},
		{"a long value that decides", `{"path":"` + strings.Repeat("x", 731) + `"}`, "x⟨… 31 more characters …⟩x", true},
		{"many lines that decide", `{"command":"` + strings.Repeat(`x\n`, 13) + `end"}`, "x\n⟨… 2 more lines …⟩\nx", true},
		{"many lines", `{"note":"` + strings.Repeat(`x\n`, 99) + `end"}`, "x\n⟨… 94 more lines …⟩\nx\nend\n", true},
		{"filler before what decides", `{` + filler.String() + `"force":true,"path":"p"}`, "\npath: p\nforce: true\na0: 1\n", true},
		{"filler is counted", `{` + filler.String() + `"path":"p"}`, "21 more arguments not shown.", true},
		{"a source comes before its destination", `{"destination":"b","source":"a"}`, "source: a\ndestination: b", false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			drawn := setting().Draw(waiting(t, tt.arguments), opened)
			if text := drawn.Text().String(); !strings.Contains(text, tt.want) || strings.Contains(labels(drawn), "Show all") != tt.showAll {
				t.Errorf("want %q, and Show all: %t; got\n%s\n%s", tt.want, tt.showAll, text, labels(drawn))
			}
		})
	}
}

func TestWhatIsPastALimitIsCounted(t *testing.T) {
	receipt := waiting(t, `{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1}`)
	receipt.State = calls.Succeeded
	previewed := waiting(t, `{"note":"`+strings.Repeat("x", 121)+`"}`)
	previewed.Card.Preview = calls.Preview{Text: msg.Text(strings.Repeat("+line\n", 16)), Diff: true}
	var crowd []policy.Person
	for n := range 18 { // and three groups
		crowd = append(crowd, policy.Person{Name: fmt.Sprint("member", n), Role: "member"})
	}
	for want, got := range map[string]rich.Text{
		"1 more argument not shown": setting().Draw(receipt, opened).Text(),
		"31 more characters":        setting().Draw(previewed, opened).Text(),
		"2 more lines":              setting().Draw(previewed, opened).Text(),
		"(and not 1 more)":          {rich.Line(setting(crowd...).Mentions(crowd, []string{"slack:S1", "slack:S2", "slack:S3"})...)},
	} {
		if !strings.Contains(got.String(), want) {
			t.Errorf("want %q, got\n%s", want, got)
		}
	}
}

func TestLikeThisNamesWhatIsHeldFixed(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"path":"a"}`: "same path", `{"path":"a","recursive":true,"content":"x"}`: "same path and recursive", `{"n":1}`: "same arguments",
	} {
		if got := setting().Draw(waiting(t, arguments), opened).Footer.String(); !strings.HasSuffix(got, want) {
			t.Errorf("%s gives %q, want %q", arguments, got, want)
		}
	}
}

func TestADiffThatHidesLineEndingsNamesThem(t *testing.T) {
	call := waiting(t, `{"path":"a","content":"x\r\n"}`)
	call.Card.Preview = calls.Preview{Text: msg.Text("\\ New file\n@@ -0,0 +1 @@\n+x"), Diff: true, Covers: []string{"content"}}
	if got := setting().Draw(call, opened).Text().String(); !strings.Contains(got, "content: new file, 1 line, with CRLF") {
		t.Errorf("the card is\n%s", got)
	}
}

func TestALongDiffGivesUpContextBeforeChanges(t *testing.T) {
	call := waiting(t, `{"path":"a","content":"…"}`)
	call.Card.Preview = calls.Preview{Diff: true, Covers: []string{"content"}}
	for i := range 4 {
		call.Card.Preview.Text.Text += fmt.Sprintf("@@ -%d0,7 +%[1]d0,7 @@\n a\n b\n c\n-old%[1]d\n+new%[1]d\n d\n e\n f\n", i+1)
	}
	drawn := setting().Draw(call, opened)
	for _, want := range []string{"4 lines added, 4 removed", "-old1\n+new1\n@@ -20,7 +20,7 @@\n-old2\n+new2", "+new3", "+new4", "Show all"} {
		if text := drawn.Text().String() + labels(drawn); !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func FuzzParseButton(f *testing.F) {
	for _, seed := range []string{"approve:abcd2345", "approve-all:allabcd2345", "approve:", ":x", "approve:a:b", "run:x", "show:\x00", "edit:../a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) {
		action, id, ok := card.ParseButton(data)
		if ok && (action.On(id) != data || len(data) > 64 || strings.ContainsFunc(id, func(r rune) bool { return r < '0' || r > 'z' || r == ':' })) {
			t.Errorf("%q was taken as %q on %q", data, action, id)
		}
	})
}
