package shell

import (
	"regexp"
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/programs"
)

// seeksCredential reports a filter that picks lines by a name such as "password".
func (in *invocation) seeksCredential() bool {
	if in.name == "sed" && in.fileRole == programs.Update {
		return false // it prints nothing
	}
	return slices.ContainsFunc(in.all(programs.Pattern, programs.Sed, programs.Awk), func(a argument) bool {
		return files.NamesCredentialSetting(a.text)
	})
}

// printsSettings are the reads that show, among much else, what a service was given.
var printsSettings = regexp.MustCompile(`^((kubectl|oc) .*(describe|yaml|json)|systemctl .*(cat|show)|helm .*status|crontab|ps)\b`)

// pipesSettings reports whether the pipeline starts by printing settings.
func (w *walker) pipesSettings() bool {
	if w.stdin.from == nil {
		return false
	}
	call, ok := w.stdin.from.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Args) == 0 || !w.spend(len(w.source(call))/8) {
		return false
	}
	return printsSettings.MatchString(w.source(call)) ||
		slices.ContainsFunc(call.Args[1:], func(x *syntax.Word) bool { return files.HoldsSettings(unquoter.Replace(w.source(x))) })
}
