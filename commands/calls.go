package commands

import (
	"errors"
	"slices"
	"strings"

	"nodbot/approvals"
	"nodbot/approvals/args"
	"nodbot/approvals/budget"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/store"
)

// Decided words what a vote, a rejection, a withdrawal or an edit has made of a call.
func Decided(call calls.Call) Reply { return Reply{Message: describeDecided(call), Quiet: true} }

func describeDecided(call calls.Call) msg.Message {
	switch {
	case call.State == calls.Pending && len(call.Votes) == 0:
		return msg.DecidedReplaced.With(call.ID)
	case call.State == calls.Pending:
		return msg.DecidedCounted.With(call.ID, len(call.Votes), call.Terms.Quorum.Need)
	case call.State == calls.Rejected && !call.Detail.IsZero():
		return msg.DecidedRejectedWithNote.With(call.ID)
	case call.State == calls.Rejected && call.TurnedOff && call.Session.Client == "":
		return msg.DecidedRejectedAndOff.With(call.ID, strings.Join(call.AskedTools(), ", "))
	case call.State == calls.Rejected:
		return msg.DecidedRejected.With(call.ID)
	case call.State == calls.Cancelled && call.Detail.Has(msg.Withdrawn):
		return msg.DecidedWithdrawn.With(call.ID)
	case call.State == calls.Cancelled, call.State == calls.Blocked, call.State == calls.Expired:
		return msg.WillNotRun.With(call.ID, call.Detail)
	case call.IsUndo():
		return msg.UndoApproved.With(call.Undoes.ID, call.ID)
	}
	return msg.DecidedApproved.With(call.ID)
}

func decided(call calls.Call, err error) (Reply, error) { return Decided(call), err }

func (in *invocation) approve() (Reply, error) {
	return decided(in.Gate.Approve(in.tx, in.by, in.callID()))
}

func (in *invocation) reject() (Reply, error) {
	return decided(in.Gate.Reject(in.tx, in.by, in.callID(), in.note))
}

func (in *invocation) withdraw() (Reply, error) {
	return decided(in.Gate.Withdraw(in.tx, in.by, in.callID()))
}

func (in *invocation) undo() (Reply, error) {
	return decided(in.Gate.Undo(in.tx, in.by, in.callID()))
}

func (in *invocation) breakGlass() (Reply, error) {
	return decided(in.Gate.BreakGlass(in.tx, in.by, in.callID(), in.note))
}

func (in *invocation) edit() (Reply, error) {
	call, masked, err := in.Gate.Editable(in.tx, in.by, in.callID())
	if err != nil {
		return Reply{}, err
	}
	if in.arguments == nil && in.pairs == nil {
		return Reply{}, in.misuse(msg.NeedsNewArguments)
	}
	tool, _ := in.Gate.Servers.Known().Find(call.Tool)
	if call.Question != nil {
		tool = tools.Tool{Name: call.Server, InputSchema: call.Question.Schema}
	}
	edited, err := in.callArguments(tool, masked)
	if err != nil {
		return Reply{}, err
	}
	return decided(in.Gate.Edit(in.tx, in.by, call.ID, edited))
}

// Edit changes a waiting call's arguments to what a person typed: one JSON object, or KEY=VALUE pairs.
func (r *Runner) Edit(tx *store.Tx, from Sender, id, typed string) Reply {
	c := Command{verb: findVerb("edit"), target: id}
	if err := c.parseRest(&scanner{strings.ToValidUTF8(typed, "\ufffd")}); err != nil {
		return Refusal(err)
	}
	return r.Run(tx, from, c)
}

// call submits a person's own call. Its card, or its result, is the reply.
func (in *invocation) call() (Reply, error) {
	tool, err := in.findTool(in.target)
	if err != nil {
		return Reply{}, err
	}
	arguments, err := in.callArguments(tool, args.Value{})
	if err != nil {
		return Reply{}, err
	}
	if err := in.Gate.Budget.CheckRate(in.tx, in.by); errors.Is(err, budget.ErrTooFast) {
		return Reply{}, nil // they have been told
	} else if err != nil {
		return Reply{}, err
	}
	call := in.Gate.Submit(in.tx, calls.Request{
		Session: in.by.Session, Requester: in.by.Actor, Message: in.sender.Message,
		Tool: tool.Name, Args: arguments, Words: "/mcp run " + tool.Name,
	})
	if call.State == calls.Blocked {
		return Reply{}, msg.OwnCallRefused.With(call.Tool, call.Detail)
	}
	// With no card to show the wait on, silence would look like a lost command.
	full := slices.ContainsFunc(in.Gate.Servers.Status(), func(s tools.ServerStatus) bool { return s.Name == call.Server && s.Full })
	return in.say(when(call.State == calls.Approved && full, msg.OwnCallQueued.With(call.ID, call.Server)))
}

func (in *invocation) show() (Reply, error) { return in.Show(in.tx, in.by, in.callID()), nil }

// Show gives a call's exact arguments and its whole result, as a file if they do not fit a message.
func (r *Runner) Show(tx *store.Tx, by calls.Caller, id string) Reply {
	call, err := r.Gate.People.Show(tx, by, id)
	if err != nil {
		return Refusal(err)
	}
	p := r.Gate.Printer(tx, by.Session.Chat)
	text := p.Text(msg.ShowHeading.With(call.ID, call.Tool, call.Requester.String(), msg.Word(call.State)))
	text = append(text, r.details(tx, p, call)...)
	for i, step := range call.Steps {
		text = slices.Concat(text, rich.Text{rich.Title(p.String(msg.PlanShownStep.With(i+1, step.Tool, step.ID)))}, r.details(tx, p, step))
	}

	if revealed := text.Map(rich.Reveal); revealed.Fits() {
		return Reply{Text: revealed, Secret: true}
	}
	data := text.String() + "\n"
	if len(data) > rich.MaxFileSize {
		data = rich.Abridge(data, rich.MaxFileSize/5) // a character is at most four bytes
	}
	file := rich.File{Name: "call-" + call.ID + ".txt", MIME: "text/plain", Data: []byte(data), Caption: p.String(msg.ShowCaption.With(call.ID))}
	return Reply{File: &file, Secret: true}
}

func (r *Runner) details(tx *store.Tx, p msg.Printer, call calls.Call) rich.Text {
	text := rich.Text{rich.Title(p.String(msg.ShowArguments)), rich.Pre("json", call.Args.Indented())}
	add := func(heading msg.Message, language, body string) {
		if body != "" {
			text = append(text, rich.Title(p.String(heading)), rich.Pre(language, r.Redactor.Text(body)))
		}
	}
	if call.Card != nil {
		add(msg.ShowPreview, "diff", p.String(call.Card.Preview.Text.Or(call.Card.Preview.Problem)))
		add(msg.ShowChange, "diff", call.Card.Change)
		for _, warning := range call.Card.Warnings { // a card may have had no room for them
			text = append(text, rich.Line(rich.Plain("⚠️ "+rich.OneLine(p.String(warning), 400))))
		}
	}
	if q := call.Question; q != nil {
		add(msg.QuestionLabel, "", q.Text+"\n"+string(q.Schema))
	}
	if result, ran := calls.Results.Get(tx, call.ID); ran {
		add(msg.ShowResult, "", result.Text())
	} else {
		add(msg.ShowOutcome, "", p.String(call.Detail))
	}
	return text
}

const mostPending = 20

func (in *invocation) pending() (Reply, error) {
	// The session's own come first, so that a busy chat cannot crowd them out.
	waiting := approvals.WaitingIn(in.tx, in.by.Session)
	if in.client == "" {
		waiting = append(waiting, slices.DeleteFunc(calls.Waiting(in.tx, in.by, mostPending+1), func(call calls.Call) bool {
			return call.Session.ID() == in.by.Session.ID()
		})...)
	}
	if len(waiting) == 0 {
		return Reply{Message: msg.NothingPending, Quiet: true}, nil
	}
	text := in.printer.Text(msg.PendingHeading)
	for _, call := range waiting[:min(len(waiting), mostPending)] {
		row := msg.PendingRow.With(call.ID, rich.OneLine(call.Tool+" "+call.Target(in.Redactor), 100), call.Requester.String(), call.Deadline)
		if call.Restored {
			row = msg.PendingRestored.With(row)
		}
		need := call.Terms.Quorum.Need
		spans := in.printer.Spans(commas(row, when(need > 1, msg.PendingVotes.With(len(call.Votes), need))))
		if link := in.Host.CardLink(in.tx, call.ID, in.by.Session.Chat); link != "" {
			spans = append(spans, rich.Plain(" · "), rich.Span{Text: in.printer.String(msg.PendingCardLink), URL: link})
		}
		text = append(text, rich.Bullet(spans...))
	}
	if len(waiting) > mostPending {
		text = append(text, in.printer.Line(msg.PendingCut.With(mostPending)))
	}
	return Reply{Text: text, Quiet: true}, nil
}
