package approvals

import (
	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/store"
)

// unmask fills the masks that a model wrote into a call. A secret goes back to its own line of the
// file that it was read from, or wherever the model puts it if the requester typed it in this turn.
// words are the requester's, which the model read under the turn's id.
func (g *Gate) unmask(tx *store.Tx, p *policy.Policy, call *calls.Call, words string) (args.Value, error) {
	return g.redactor.Unmask(call.Args, func(name string) (redact.Source, bool) {
		if call.Runner != calls.ByWorker {
			return redact.Source{}, false
		}
		if name == call.Turn {
			return redact.Source{Text: words, Anywhere: true}, true
		}
		read, _ := calls.Get(tx, name)
		file := call.Subject(p).OnlyFile()
		if read.State != calls.Succeeded || read.Server != call.Server || file == "" || read.Subject(p).OnlyFile() != file {
			return redact.Source{}, false
		}
		result, kept := g.Reread(tx, call.Caller(), call.Turn, name)
		return redact.Source{Text: result.Text()}, kept
	})
}
