package config

import "nodbot/approvals/policy"

func builtInPreviews() map[string]policy.Preview {
	dryRun := policy.Preview{DryRun: "dry_run"}
	return map[string]policy.Preview{"write": dryRun, "edit": dryRun, "move": dryRun, "delete": dryRun}
}

// filesystemPreviews are for @modelcontextprotocol/server-filesystem. Its write_file ignores dryRun and writes.
func filesystemPreviews() map[string]policy.Preview {
	return map[string]policy.Preview{
		"edit_file":  {DryRun: "dryRun"},
		"write_file": {Read: "read_text_file", Args: map[string]string{"path": "path"}, Content: "content"},
		// Not get_file_info, whose access time would make an unchanged file look changed.
		"move_file": {Read: "read_text_file", OrRead: "list_directory_with_sizes", Args: map[string]string{"path": "source"}},
	}
}

func (n *node) previews() map[string]policy.Preview {
	if n.absent() {
		return nil
	}
	if n.kind == scalar {
		n.choice("server-filesystem")
		return filesystemPreviews()
	}
	previews := map[string]policy.Preview{}
	for _, e := range n.pairs() {
		f := e.value.fields("dry_run", "read", "or_read", "args", "content")
		preview := policy.Preview{DryRun: f["dry_run"].word(), Read: f["read"].word(), OrRead: f["or_read"].word(), Content: f["content"].word()}
		for _, argument := range f["args"].pairs() {
			if preview.Args == nil {
				preview.Args = map[string]string{}
			}
			preview.Args[argument.key] = argument.value.word()
		}
		switch {
		case f["dry_run"].absent() == f["read"].absent() || !f["dry_run"].absent() && len(f) > 1:
			e.value.fail("a preview is either {dry_run: ARG} or {read: TOOL, args: {READ_ARG: CALL_ARG}, content: ARG}")
		case f["dry_run"].says("true") || f["dry_run"].says("false"):
			f["dry_run"].fail("this is the name of the tool's own dry-run argument, such as dryRun")
		case preview.Read == e.key || policy.RiskOf(preview.Read, policy.Hints{}) == policy.High:
			f["read"].fail("this tool would run before anyone approves; name one that only reads")
		case preview.OrRead == e.key || policy.RiskOf(preview.OrRead, policy.Hints{}) == policy.High:
			f["or_read"].fail("this tool would run before anyone approves; name one that only reads")
		}
		previews[e.key] = preview
	}
	return previews
}
