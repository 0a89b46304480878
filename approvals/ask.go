package approvals

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/permissions"
	"nodbot/approvals/pins"
	"nodbot/approvals/policy"
	"nodbot/approvals/preview"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/store"
)

// How many cards may wait in one session.
const (
	MaxWaiting       = 200
	MaxClientWaiting = 20
)

const rememberedCards = 5

// ask puts a call before people.
func (g *Gate) ask(tx *store.Tx, p *policy.Policy, call *calls.Call, rule *policy.Rule, tool tools.Tool) {
	card := *cmp.Or(call.Card, &calls.Card{})
	if card.Label = cmp.Or(card.Label, p.Servers[call.Server].Label); card.Audience == nil {
		card.Audience = audience(p, *call, rule.Route)
	}
	card.Preparing = card.Preparing || len(groupsIn(card.Audience)) > 0
	card.Notify, card.Escalate = rule.Notify, rule.Escalate
	card.Alert, _ = calls.Alerts.Get(tx, call.Session.ID())
	card.Trail = loadTurn(tx, call.Turn).Trail
	if rule.RemindBefore < call.Terms.Timeout {
		card.RemindBefore = rule.RemindBefore
	}
	if call.Kind == calls.ToolCall {
		card.Warnings, card.NoUndo = append(card.Warnings, warnings(tx, *call)...), g.barsInverse(tx, p, *call)
		if g.hasChanged(tx, p, tool) {
			card.Change = pins.Diff(tx, tool)
		}
		card.Preparing = card.Preparing || (preview.Configured(g.serverOf(*call), *call) && card.Preview.Hash == "")
	}
	// These name arguments, and a secret may be a key.
	call.Terms.Reason = g.brief(call.Terms.Reason)
	for i, warning := range card.Warnings {
		card.Warnings[i] = g.brief(warning)
	}
	call.Card, call.State = &card, calls.Pending

	g.open(tx, call)
	g.startClock(tx, call)
	calls.List(tx, *call)
	permissions.ChangeSession(tx, call.Session, func(s *permissions.Session) {
		s.Waiting, s.Carded = s.Waiting+1, remember(s.Carded, call.ID, rememberedCards)
	})
	if card.Preparing {
		g.worker.Enqueue(tx, previewTask, call.ID)
	}
	entry := call.FullEntry(audit.Requested)
	entry.Detail = call.Terms.Reason.String()
	g.audit.Append(tx, entry)
	g.save(tx, *call)
}

// sessionFull says why no further card may wait in a session, if so.
func sessionFull(tx *store.Tx, s calls.Session) (why msg.Message) {
	limit := MaxWaiting
	if s.Client != "" {
		limit = MaxClientWaiting
	}
	if permissions.LoadSession(tx, s).Waiting >= limit {
		return msg.SessionFull.With(limit)
	}
	return why
}

func warnings(tx *store.Tx, call calls.Call) []msg.Message {
	warnings := linkWarnings(call.Request)
	for _, name := range call.Borrowed {
		if name = rich.Cut(name, 40); strings.ContainsFunc(name, unicode.IsSpace) {
			name = strconv.Quote(name) // the model chose it, and must not finish the sentence
		}
		warnings = append(warnings, msg.ValueFromTool.With(name, call.Requester.String()))
	}
	if slices.Contains(permissions.LoadSession(tx, call.Session).RejectedLikes, call.LooseFingerprint()) {
		warnings = append(warnings, msg.RejectedAlike)
	}
	return warnings
}

// linkWarnings tells of the symlinks in a call's paths, other than those on the way to its project.
func linkWarnings(r calls.Request) (warnings []msg.Message) {
	usual := map[string]bool{}
	for folder := path.Clean(cmp.Or(r.Project, r.Folder)); path.IsAbs(folder) && folder != "/"; folder = path.Dir(folder) {
		parent, _ := r.FollowLinks(path.Dir(folder))
		usual[path.Join(parent, path.Base(folder))] = true
	}
	for _, link := range slices.Sorted(maps.Keys(r.Links)) {
		if !usual[link] {
			warnings = append(warnings, msg.IsLink.With(rich.Cut(path.Base(link), 40), rich.Cut(r.Links[link], 200)))
		}
	}
	return warnings
}

// OpenIn returns the session's open calls, oldest first. No call can start to wait before the commit.
func OpenIn(tx *store.Tx, s calls.Session) (open []calls.Call) {
	permissions.LoadSession(tx, s)
	for _, row := range calls.Open.Scan(tx, store.Prefix(s.Key())) {
		if call, _ := calls.Get(tx, row.Value); call.State.Open() {
			open = append(open, call)
		}
	}
	return calls.Oldest(open, len(open))
}

// WaitingIn returns those of them that wait for a decision.
func WaitingIn(tx *store.Tx, s calls.Session) []calls.Call {
	return slices.DeleteFunc(OpenIn(tx, s), func(c calls.Call) bool { return c.State != calls.Pending || c.Plan != "" })
}

// LatelyDecided returns those of the session's latest carded calls that stopped waiting after a time.
func LatelyDecided(tx *store.Tx, s calls.Session, after time.Time) (decided []calls.Call) {
	for _, id := range permissions.LoadSession(tx, s).Carded {
		if call, _ := calls.Get(tx, id); call.Decided.After(after) {
			decided = append(decided, call)
		}
	}
	return decided
}
