package preview_test

import (
	"strings"
	"testing"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/preview"
	"nodbot/approvals/redact"
	"nodbot/approvals/tools"
)

func describe(t *testing.T, tool, arguments, read, result string) calls.Preview {
	t.Helper()
	call := calls.Call{LocalName: tool}
	var err error
	if call.Args, err = args.Parse([]byte(arguments)); err != nil {
		t.Fatal(err)
	}
	return preview.Describe(redact.New(), call, policy.Preview{Read: read}, false, tools.Result{Texts: []string{result}})
}

const page = "### Page\n- Page URL: https://admin.example/users\n- Page Title: Admin\n### Snapshot\n```yaml\n" + `- generic [active] [ref=e1]:
  - paragraph [ref=e2]: x [ref=e4] y
  - button "Cancel [ref=e4]" [ref=e3]
  - 'button "Delete: it''s \"all\"" [ref=e4]'
  - textbox [ref=e5]: hunter2
  - generic [ref=e6] [cursor=pointer]: Plain
  - link /a/ [ref=e8]: b/ [ref=e7]
  - button "Pay" [ref=e7]
` + "```"

func TestAPageCannotMisnameAnElement(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"target":"e4","element":"Cancel"}`: `Click button "Delete: it's \"all\"" on admin.example`,
		`{"ref":"e3"}`:                       `Click button "Cancel [ref=e4]" on admin.example`,
		`{"target":"e5"}`:                    "Click textbox on admin.example",
		`{"target":"e6"}`:                    "Click generic Plain on admin.example",
		`{"target":"e7"}`:                    msg.NoSuchElement.With("e7", "https://admin.example/users").String(),
		`{"target":"e44"}`:                   msg.NoSuchElement.With("e44", "https://admin.example/users").String(),
		`{"target":"#pay"}`:                  msg.NotAReference.With("#pay", "https://admin.example/users").String(),
	} {
		shown := describe(t, "browser_click", arguments, "browser_snapshot", page)
		if got := shown.Problem.Or(shown.Headline).String(); got != want {
			t.Errorf("%s: got %q, want %q", arguments, got, want)
		}
	}
}

func TestAClickHoldsWhileItsPageAndElementDo(t *testing.T) {
	hash := func(old, changed string) string {
		return describe(t, "browser_click", `{"target":"e3"}`, "browser_snapshot", strings.Replace(page, old, changed, 1)).Hash
	}
	if same := hash("", ""); same != hash("Plain", "12:01") || same == hash("Cancel", "Confirm") || same == hash("/users", "/bills") {
		t.Error("the hash does not follow just the address and the element")
	}
}

func TestWhatIsStaged(t *testing.T) {
	shown := describe(t, "git_commit", `{}`, "git_diff_staged", `Staged changes:
diff --git a/x b/y.txt b/x b/y.txt
index 1..2 100644
--- a/x b/y.txt
+++ b/x b/y.txt
@@ -1 +1 @@
--- old
+diff --git a/no b/no
diff --git a/old b/new
similarity index 100%
rename from old
rename to new`)
	const want = "\\ ./x b/y.txt\n@@ -1 +1 @@\n--- old\n+diff --git a/no b/no\n\\ ./new\n\\ rename from old\n\\ rename to new"
	if shown.Text.Text != want || !shown.Diff || shown.Headline.String() != "Commit 2 staged files: x b/y.txt and new" {
		t.Errorf("got %+v", shown)
	}
	if shown := describe(t, "git_commit", `{}`, "git_diff_staged", "Staged changes:\n"); !shown.Headline.Is(msg.DoCommitNothing) {
		t.Errorf("with nothing staged: %+v", shown)
	}
}

func TestReadsAsFailure(t *testing.T) {
	for want, answers := range map[bool][]string{
		true: {
			"no such column: owner", "Database error: no such table: t", "Error: boom", "ERROR:  relation \"t\" does not exist", `{"error": "bad"}`,
			"sqlite3.OperationalError: locked", "fatal: not a git repository", "Failed to connect", "### Error\nTimeout", "ERROR 1054 (42S22): Unknown column",
		},
		false: {
			"", "ok", "[{'errors': 0}]", `{"error": null, "rows": 3}`, `{"error": ""}`, "No errors found", "Wrote error.log", "0 errors: all good",
			"Error: one\n" + strings.Repeat("a line of the log\n", 20),
		},
	} {
		for _, answer := range answers {
			if preview.ReadsAsFailure(answer) != want {
				t.Errorf("%q: want %t", answer, want)
			}
		}
	}
}
