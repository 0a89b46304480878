package shell

import (
	"regexp"
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/programs"
)

var graphQLWrite = regexp.MustCompile(`(?i)mutation|subscription`)

// readAsQuery takes back the change of a request whose fields only make up a query.
// That depends on two flags at once, which a table cannot say.
func (in *invocation) readAsQuery() {
	if in.name != "curl" && in.name != "gh api" || in.exact || in.loose {
		return
	}
	fields := in.all(programs.Data)
	if slices.ContainsFunc(fields, func(a argument) bool { return a.kind != literal || strings.ContainsAny(a.text, "@<") }) {
		return
	}
	if in.name == "curl" {
		if in.has("-G", "--get") && !in.has("-X", "--request", "-F", "--form", "--json", "-T", "--upload-file") {
			in.does &^= effects.Change
		}
		return
	}
	methods := in.all(programs.Text)
	get := len(methods) == 1 && strings.EqualFold(methods[0].text, "GET")
	graphQL := len(methods) == 0 && len(in.operands) == 1 && in.operands[0].text == "graphql" &&
		!slices.ContainsFunc(fields, func(a argument) bool { return graphQLWrite.MatchString(a.text) })
	if (get || graphQL) && !in.has("--input") {
		clear(in.instead)
	}
}
