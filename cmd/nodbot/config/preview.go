package config

import (
	"nodbot/approvals/policy"
	"nodbot/approvals/preview"
	"nodbot/approvals/tools"
)

func builtInPreviews() map[string]policy.Preview {
	dryRun := policy.Preview{DryRun: "dry_run"}
	return map[string]policy.Preview{"write": dryRun, "edit": dryRun, "move": dryRun, "delete": dryRun}
}

func previewKeys(p *policy.Preview) table {
	return table{
		{"dry_run", asText(&p.DryRun, (*node).word), "The tool's own dry-run argument."},
		{"read", asText(&p.Read, (*node).word), "A tool that reads what the call would change."},
		{"or_read", asText(&p.OrRead, (*node).word), "A tool to try if that one fails."},
		{"args", asArgumentNames(&p.Args), "For each argument of the reading tool, the call's argument that fills it."},
		{"content", asText(&p.Content, (*node).word), "The call's argument that holds the new text."},
	}
}

func asPreviews(into *map[string]policy.Preview) value {
	return as(either(oneOfWords("server-filesystem"), mapOf(previewKeys(&policy.Preview{}).shape())), into, (*node).previews)
}

func (n *node) previews() map[string]policy.Preview {
	if n.absent() {
		return nil
	}
	if n.kind == scalar {
		n.choice("server-filesystem")
		return preview.Filesystem()
	}
	previews := map[string]policy.Preview{}
	for _, e := range n.pairs() {
		var how policy.Preview
		f := previewKeys(&how).read(e.value)
		switch {
		case f["dry_run"].absent() == f["read"].absent() || !f["dry_run"].absent() && len(f) > 1:
			e.value.fail("a preview is either {dry_run: ARG} or {read: TOOL, args: {READ_ARG: CALL_ARG}, content: ARG}")
		case f["dry_run"].says("true") || f["dry_run"].says("false"):
			f["dry_run"].fail("this is the name of the tool's own dry-run argument, such as dryRun")
		case how.Read == e.key || policy.RiskOf(how.Read, tools.Hints{}) == policy.High:
			f["read"].fail("this tool would run before anyone approves; name one that only reads")
		case how.OrRead == e.key || policy.RiskOf(how.OrRead, tools.Hints{}) == policy.High:
			f["or_read"].fail("this tool would run before anyone approves; name one that only reads")
		}
		previews[e.key] = how
	}
	return previews
}
