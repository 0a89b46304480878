package approvals

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"nodbot/approvals/audit"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/store"
)

// ask puts a call before people.
func (g *Gate) ask(tx *store.Tx, p *policy.Policy, call *Call, rule *policy.Rule, tool Tool) {
	server := p.Servers[call.Server]
	card := Card{}
	if call.Card != nil {
		card = *call.Card
	}
	card.Audience, card.Label = audience(p, *call, rule.Route), server.Label
	card.Notify, card.Escalate = rule.Notify, rule.Escalate
	card.Trail = loadTurn(tx, call.Turn).Trail
	if call.Kind == ToolCall {
		card.Warnings = append(card.Warnings, warnings(tx, *call)...)
		if g.hasChanged(tx, p, tool) {
			card.Change = describeChange(tx, tool)
		}
		card.Preparing = len(card.groups()) > 0 || (call.hasPreview(p) && card.Preview.Hash == "")
	}
	// These name arguments, and a secret may be a key.
	call.Terms.Reason = g.brief(call.Terms.Reason, maxWords)
	for i, warning := range card.Warnings {
		card.Warnings[i] = g.brief(warning, maxWords)
	}
	call.Card, call.State, call.Deadline = &card, Pending, tx.Now().Add(call.Terms.Timeout)

	g.open(tx, call)
	changeSession(tx, call.Session, func(s *sessionState) { s.Waiting, s.Carded = s.Waiting+1, remember(s.Carded, call.ID, rememberedCards) })
	call.fileAsWaiting(tx)
	g.worker.Schedule(tx, expireTask, call.ID, call.Deadline)
	if rule.RemindBefore > 0 && rule.RemindBefore < call.Terms.Timeout {
		card.RemindBefore = rule.RemindBefore
		g.worker.Schedule(tx, remindTask, call.ID, call.Deadline.Add(-rule.RemindBefore))
	}
	if card.Preparing {
		g.worker.Enqueue(tx, previewTask, call.ID)
	}
	name, deadline := call.Server, call.Deadline
	tx.AfterCommit(func() { g.tools.KeepAlive(name, deadline) })

	entry := call.fullEntry(audit.Requested)
	entry.Detail = call.Terms.Reason
	g.audit.Append(tx, entry)
	g.save(tx, *call)
}

func warnings(tx *store.Tx, call Call) []string {
	warnings := call.linkWarnings()
	for _, name := range call.Borrowed {
		if name = clip(name, 40); strings.ContainsFunc(name, unicode.IsSpace) {
			name = strconv.Quote(name) // the model chose it, and must not finish the sentence
		}
		warnings = append(warnings, fmt.Sprintf("The value of %s came from a tool's output, not from %s.", name, call.Requester))
	}
	if slices.Contains(loadSession(tx, call.Session).RejectedLikes, fingerprint(call.Tool, match.FixedArguments(call.Args))) {
		warnings = append(warnings, "A call like this was rejected here earlier.")
	}
	if _, ran := ranBefore.Get(tx, call.ranKey()); !ran {
		warnings = append(warnings, "This tool has never run in this chat.")
	}
	return warnings
}

// ranBefore is by chat and tool.
const ranBefore store.Table[struct{}] = "ran/"

func (c Call) ranKey() string { return c.Session.Chat + "|" + c.Tool }
