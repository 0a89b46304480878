package policy

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"nodbot/approvals/args"
)

// Rules and calls are put together from these, so that they often meet.
var (
	indexedNames  = []string{"path", "where", "env", "to", "url", "command", "a.b"}
	indexedPieces = []string{
		"docs", "docs/", "Docs/", "secrets", "secrets/", "alias", "alias/", "in", "deep", "out", "notes", ".env", "loop", "../", "./", "/", ".", "..", "BASE/", "~/", "~", "root/", "real/", "file://",
		"*", "**", "?", "{docs,prod}", " ", " ", "\\", "'", "é", "e", "\u0301", "İ", "ſ", "prod", "PROD", "a@", ",",
		"https://", "https://good.example", "good.example", "*.good.example", "a.", ":8443",
		"git ", "/bin/git ", "GIT", "rm", "rm ", "sudo ", "; ", " && ", "$X", "#",
	}
)

func randomText(r *rand.Rand) string {
	var text strings.Builder
	for range 1 + r.IntN(3) {
		text.WriteString(indexedPieces[r.IntN(len(indexedPieces))])
	}
	return text.String()
}

// matchersFor is every matcher that the text can be the operand of.
func matchersFor(text string) []Matcher {
	matchers := []Matcher{Equals(args.Text(text))}
	for _, build := range []func(string) (Matcher, error){Glob, Regex, Under, func(host string) (Matcher, error) { return Host(host) }} {
		if m, err := build(text); err == nil {
			matchers = append(matchers, m, AllOf(Not(Equals(args.Text("e"))), m), AnyOf(m, Equals(args.Text("prod"))))
		}
	}
	return matchers
}

// expectNonePassedOver gives each matcher a rule, often enough to be filed, and tries the values on them.
func expectNonePassedOver(t *testing.T, server Server, name string, matchers []Matcher, values ...args.Value) {
	t.Helper()
	var rules []*Rule
	for _, m := range matchers {
		rules = append(rules, slices.Repeat([]*Rule{{When: Conditions{name: m}}}, leastDrawer)...)
	}
	x := newIndex(rules)
	for i, v := range values {
		s := Subject{LocalName: []string{"read", "delete"}[i%2], Server: server, Args: args.Value{}.With(name, v)}
		if outer, inner, nested := strings.Cut(name, "."); nested {
			s.Args = args.Value{}.With(outer, args.Value{}.With(inner, v))
		}
		if !server.Remote {
			s.Resolve, s.Links = Snapshot(), LinksOnDisk
		}
		candidates := x.candidates(&s)
		for _, rule := range slices.Compact(slices.Clone(rules)) {
			if !slices.Contains(candidates, rule) && rule.When.Hold(s) != No {
				t.Errorf("%s of %s passes over %s", s.LocalName, s.Args.JSON(), rule.When)
			}
		}
	}
}

func indexedServers(t *testing.T) []Server {
	local := linkedTree(t)
	withPathArgs := local
	withPathArgs.PathArgs = []string{"env", "url", "b"}
	return []Server{local, withPathArgs, {Remote: true}}
}

func TestAnIndexPassesOverNoRuleThatMayHold(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 2))
	for _, server := range indexedServers(t) {
		text := func() string { return strings.ReplaceAll(randomText(r), "BASE", server.Base) }
		for _, name := range indexedNames {
			var matchers []Matcher
			var values []args.Value
			for range 6 {
				operand := text()
				matchers = append(matchers, matchersFor(operand)...)
				values = append(values, args.Text(operand+text()), args.Text(operand), args.Text(text()), args.Value{Kind: args.Array, Items: []args.Value{args.Text(text()), args.Text(text())}})
			}
			expectNonePassedOver(t, server, name, matchers, values...)
		}
	}
}

func FuzzMatchers(f *testing.F) {
	r := rand.New(rand.NewPCG(3, 4))
	for i := range 20 {
		f.Add(uint8(i), randomText(r), randomText(r))
	}
	f.Fuzz(func(t *testing.T, choice uint8, operand, value string) {
		server := Server{Remote: true, Base: "/srv", Home: "/home"}
		v := args.Text(strings.ToValidUTF8(value, ""))
		expectNonePassedOver(t, server, indexedNames[int(choice)%len(indexedNames)], matchersFor(strings.ToValidUTF8(operand, "")), v, v)
	})
}

func TestAFolderThatBecomesALinkIsNoticed(t *testing.T) {
	server := linkedTree(t)
	var rules []*Rule
	for _, folder := range []string{"one", "two", "three", "vault"} {
		rules = append(rules, &Rule{When: Conditions{"path": built(Under(folder))}})
	}
	x, s := newIndex(rules), subjectIn(server, `{"path":"secrets/key"}`)
	s.Links = LinksOnDisk
	// A clock far ahead takes every folder for settled, and so keeps its listing.
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(200 * 365 * oneDay)
		if got := x.candidates(&s); len(got) > 0 {
			t.Fatalf("%d rules are tried, want none", len(got))
		}
	})
	// The real clock may not have ticked since the folder was made, so the link is made until it has.
	link := filepath.Join(server.Base, "vault")
	for before := built(os.Stat(server.Base)).ModTime(); built(os.Stat(server.Base)).ModTime().Equal(before); {
		_ = os.Remove(link)
		if err := os.Symlink("secrets", link); err != nil {
			t.Fatal(err)
		}
	}
	if got := x.candidates(&s); !slices.Equal(got, rules[3:]) {
		t.Errorf("%d rules are tried, want the one for vault", len(got))
	}
}
