package calls_test

import (
	"strings"
	"testing"

	"nodbot/approvals/calls"
	"nodbot/approvals/effects"
	"nodbot/approvals/redact"
)

func TestHeadline(t *testing.T) {
	part := func(set effects.Set, action effects.Action, source string, targets ...string) effects.Part {
		return effects.Part{Effects: set, Action: action, Source: source, Targets: targets}
	}
	remove := func(targets ...string) effects.Part { return part(effects.Destroy, effects.Delete, "rm", targets...) }
	for want, parts := range map[string][]effects.Part{
		"Delete a and b":                   {remove("a", "b"), remove("a")},
		"Delete 4 paths under build/":      {remove("build/a", "build/b", "build/x/c", "build/d")},
		"Delete b/a, b/b, b/c and 1 other": {remove("b/a", "b/b", "b/c", "b/../d")},
		"Delete c/a, c/b, c/c and 1 other": {remove("c/a", "c/b", "c/c", "c/")},
		"Delete a, and 1 more step":        {part(effects.Read, effects.Look, "ls"), part(effects.Unknown, "", "make"), remove("a")},
		"Run cat --odd a":                  {part(effects.Read|effects.Unknown, effects.Look, "cat --odd a", "a")},
		"Run pip install -e .":             {part(effects.Change, effects.Install, "pip install -e .", ".")},
		"Run git clone https://h/r.git":    {part(effects.Change, effects.Create, "git clone https://h/r.git", "https://h/r.git")},
		"Send a request to http://h/x":     {part(effects.Change, effects.Send, "curl -X POST http://h/x", "http://h/x")},
		"Run login ***":                    {part(effects.Unknown, "", "login configured-secret")},

		"Delete " + strings.Repeat("x", 53) + "…" + strings.Repeat("x", 19) + "/end.db": {remove(strings.Repeat("x", 200) + "/end.db")},
	} {
		if got := (calls.Call{Effects: effects.NewReport(parts...)}).Headline(redact.New("configured-secret")).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
