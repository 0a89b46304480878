package runs

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/alert"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/bot/turn"
	"nodbot/store"
	"nodbot/store/work"
)

// thread is one alert, from firing to resolved. Its id is that of its first run.
type thread struct {
	ID string `json:"id"`
	// Request is for the next run. Its Input is the latest notification.
	Request   Request     `json:"request"`
	Alert     alert.Alert `json:"alert"`
	Instances instances   `json:"instances"`
	Heard     time.Time   `json:"heard"`

	// Session and Heading are set once the heading is posted. Until then the notes are Held.
	Session calls.Session `json:"session,omitzero"`
	Heading string        `json:"heading,omitempty"`
	Opening opening       `json:"opening"`
	Held    []msg.Message `json:"held,omitempty"`

	// Run is the latest. Tries counts the runs since one was last given a new alert name, and Rules lists those names.
	Run   string   `json:"run"`
	Tries int      `json:"tries"`
	Rules []string `json:"rules"`
}

const (
	threads store.Table[thread] = "alert/"
	// threadOfGroup and threadOfSession hold a thread's id.
	threadOfGroup   store.Table[string] = "alert-group/"
	threadOfSession store.Table[string] = "alert-session/"
	threadExpiry    work.ExpiryIndex    = "alerts"

	maxTries = 3
	// maxRules is how many alert names of one group may each start a run.
	maxRules = 20
	// quietTime is how long an alert may go unreported and still be the same one.
	quietTime = 48 * time.Hour

	alertPrompt = "These alerts are firing. Find out why, and say what you found and what should be done."
	againPrompt = "\n\nThe alert still fires, and your last try did not finish. Go on from what you found. " +
		"Repeat nothing that was done; ask again for a call that expired, if it is still needed."
	joinedPrompt = "\n\nAn alert of another name has joined this group. Look into that one, and repeat no call that was made for the others."
)

// Notify takes an alert's notification to its thread, which it opens if need be, and returns the
// thread's latest run. That has no ID if nothing fires and there is no thread.
// The request's own key is left aside, since a relay may give each delivery another.
func (rs *Runner) Notify(tx *store.Tx, r Request, n alert.Notification) (Run, error) {
	r.Key, r.Input = runID(r.Requester, fmt.Sprintf("%q", []string{r.Prompt, r.Chat, n.Group})), rs.Redactor.ForModel(n.Data, "")
	r.Prompt = cmp.Or(r.Prompt, alertPrompt)
	id, _ := threadOfGroup.Get(tx, r.Key)
	t, found := threads.Get(tx, id)
	open := found && !t.Alert.Resolved
	isNews := func(i alert.Instance) bool { return !t.Instances.isLate(i, tx.Now()) }

	switch fires := slices.ContainsFunc(n.Firing, isNews); {
	case fires && (!open || !t.Instances.continuedBy(n) || tx.Now().Sub(t.Heard) > quietTime):
		run, err := rs.openThread(tx, r, n)
		if err == nil && open {
			rs.close(tx, &t, msg.AlertSuperseded.With(t.Alert.Name), msg.AlertWasSuperseded)
			threads.Put(tx, t.ID, t)
		}
		return run, err
	case !open, n.Resolved && t.Instances.outlast(n.Recovered):
		run, _ := rs.Find(tx, t.Run)
		return run, nil
	}

	t.Request, t.Heard = r, tx.Now()
	c := t.Instances.update(n, tx.Now())
	if n.Resolved {
		rs.close(tx, &t, msg.AlertResolved.With(t.Alert.Name), msg.AlertWasResolved)
	} else {
		if n.Count > 0 {
			t.Alert = n.Alert
		}
		rs.note(tx, &t, c.words(n.Count))
		rs.runAgain(tx, &t, n)
	}
	saveThread(tx, t)
	run, _ := rs.Find(tx, t.Run)
	return run, nil
}

func saveThread(tx *store.Tx, t thread) {
	threads.Put(tx, t.ID, t)
	if t.Heading != "" {
		calls.Alerts.Put(tx, t.Session.ID(), t.Alert)
	}
}

func (rs *Runner) openThread(tx *store.Tx, r Request, n alert.Notification) (Run, error) {
	id := runID(r.Requester, r.Key+store.SortableTime(tx.Now()))
	run, err := rs.create(tx, Run{ID: id, Request: r, Thread: id})
	if err != nil {
		return run, err
	}
	t := thread{
		ID: id, Request: r, Alert: n.Alert, Instances: instances{}, Heard: tx.Now(),
		Opening: opening{n.Count, places(n)}, Run: id, Tries: 1, Rules: n.Rules(),
	}
	t.Instances.update(n, tx.Now())
	threads.Put(tx, id, t)
	threadOfGroup.Put(tx, r.Key, id)
	threadExpiry.Put(tx, id, tx.Now())
	return run, nil
}

// runAgain starts a further run in the thread if the last one did not finish, or was never given one of
// the alerts. It starts none while anything there is under way, so that no fix gets a second card.
func (rs *Runner) runAgain(tx *store.Tx, t *thread, n alert.Notification) {
	last, _ := runs.Get(tx, t.Run)
	if !last.Over() || n.Count == 0 || t.Heading != "" && (turn.Busy(tx, t.Session) || len(approvals.OpenIn(tx, t.Session)) > 0) {
		return
	}
	joined := slices.DeleteFunc(n.Rules(), func(rule string) bool { return slices.Contains(t.Rules, rule) })
	next, tries := t.Request, t.Tries+1
	switch {
	case len(joined) > 0 && len(t.Rules) < maxRules:
		next.Prompt, tries = next.Prompt+joinedPrompt, 1
	case t.Tries < maxTries && unfinished(tx, last):
		next.Prompt += againPrompt
	default:
		return
	}
	run, err := rs.create(tx, Run{ID: runID(next.Requester, t.Run+strconv.Itoa(tries)), Request: next, Thread: t.ID})
	if err != nil {
		return // the next repeat tries again
	}
	if t.Run, t.Tries, t.Rules = run.ID, tries, append(t.Rules, joined...); tries > 1 && t.Heading != "" {
		rs.note(tx, t, msg.AlertTriedAgain.With(t.Alert.Name, tries, maxTries))
	}
}

// unfinished reports whether a run failed, or the last word on a card since it began was that nobody decided or saw it.
func unfinished(tx *store.Tx, run Run) bool {
	if run.Stopped || run.State == Failed {
		return !run.Stopped
	}
	decided := approvals.LatelyDecided(tx, run.Session, run.Created)
	if len(decided) == 0 {
		return false
	}
	last := slices.MaxFunc(decided, func(a, b calls.Call) int { return a.Decided.Compare(b.Decided) })
	return (last.State == calls.Expired || last.Detail.Is(msg.CardUndelivered)) && last.Requester.Name == run.Requester.Name
}

// close ends the thread's run and withdraws what that asked for. What people asked for there stays theirs.
func (rs *Runner) close(tx *store.Tx, t *thread, news, why msg.Message) {
	t.Alert.Resolved = true
	for key, i := range t.Instances {
		t.Instances[key] = instance{i.Instance, true, tx.Now()}
	}
	if t.Heading != "" {
		saveThread(tx, *t)
		if withdrawn := rs.Gate.WithdrawAll(tx, calls.Caller{Actor: t.Request.Requester, Session: t.Session}, why); withdrawn > 0 {
			news = msg.Join(news, msg.AlertWithdrew.With(withdrawn))
		}
		rs.Turns.StopRun(tx, t.Session, t.Run)
		if left := len(approvals.WaitingIn(tx, t.Session)); left > 0 {
			news = msg.Join(news, msg.AlertLeftCards.With(left))
		}
	}
	rs.note(tx, t, news)
}

// alertRunEnded calls people if the run failed, or was the last and did not finish.
func (rs *Runner) alertRunEnded(tx *store.Tx, run Run) {
	switch t, _ := threads.Get(tx, run.Thread); {
	case t.Alert.Resolved || !unfinished(tx, run):
	case t.Heading == "":
		elsewhere := calls.Session{Chat: rs.Gate.Policy().ApprovalChat}
		if elsewhere.Chat != "" && elsewhere.Chat != run.Chat {
			rs.post(tx, elsewhere, "", msg.AlertNotPosted.With(t.Alert.Name, run.Chat, run.Answer), rs.onCall(run.Chat)...)
		}
	case t.Tries >= maxTries:
		rs.note(tx, &t, msg.AlertGivenUp.With(t.Alert.Name, t.Tries), rs.onCall(run.Chat)...)
	case run.State == Failed:
		rs.note(tx, &t, msg.AlertRunFailed.With(t.Alert.Name), rs.onCall(run.Chat)...)
	}
}

// onCall lists those whom a card in the chat may call, or else all who can approve.
func (rs *Runner) onCall(chat string) (list []string) {
	for _, rule := range rs.Gate.Policy().Rules.All() {
		if len(rule.Chats) == 0 || slices.Contains(rule.Chats, chat) {
			list = append(list, rule.Notify...)
		}
	}
	if slices.Sort(list); len(list) == 0 {
		return []string{policy.Approver.String()}
	}
	return slices.Compact(list)
}

func (rs *Runner) record(tx *store.Tx, t thread, news msg.Message) {
	rs.Gate.People.Record(tx, calls.Caller{Actor: t.Request.Requester, Session: t.Session}, audit.Alerted, "", news)
}

// Topic tells the model how the alert of a session stands, if it has one.
func (rs *Runner) Topic(tx *store.Tx, session calls.Session) string {
	id, found := threadOfSession.Get(tx, session.ID())
	if !found {
		return ""
	}
	t, _ := threads.Get(tx, id)
	state := "still firing"
	if t.Alert.Resolved {
		state = "over"
	}
	return fmt.Sprintf("%s is %s. Its last notification came at %s:\n%s", t.Alert.Name, state, t.Heard.UTC().Format(time.RFC3339), t.Request.Input)
}

func forgetThread(tx *store.Tx, id string, age time.Duration) {
	t, _ := threads.Get(tx, id)
	if run, found := runs.Get(tx, t.Run); found && !run.Over() {
		threadExpiry.Put(tx, id, tx.Now())
		return
	} else if tx.Now().Sub(t.Heard) < age {
		threadExpiry.Put(tx, id, t.Heard)
		return
	}
	threads.Delete(tx, id)
	if latest, _ := threadOfGroup.Get(tx, t.Request.Key); latest == id {
		threadOfGroup.Delete(tx, t.Request.Key)
	}
	if t.Heading != "" {
		threadOfSession.Delete(tx, t.Session.ID())
		calls.Alerts.Delete(tx, t.Session.ID())
	}
}
