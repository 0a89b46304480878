package commands

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals"
	"nodbot/approvals/args"
	"nodbot/approvals/budget"
	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/store"
)

// Decided words what a vote, a rejection, a withdrawal or an edit has made of a call.
func Decided(call calls.Call) Reply {
	var text string
	switch {
	case call.State == calls.Pending && len(call.Votes) == 0:
		text = fmt.Sprintf("Call %s takes its place, on a new card with no approvals.", call.ID)
	case call.State == calls.Pending:
		text = fmt.Sprintf("Counted: call %s has %d of the %d approvals that it needs.", call.ID, len(call.Votes), call.Terms.Quorum.Need)
	case call.State == calls.Rejected && !call.Detail.IsZero():
		text = fmt.Sprintf("Rejected call %s. Your note goes to whoever asked.", call.ID)
	case call.State == calls.Rejected && call.TurnedOff && call.Session.Client == "":
		text = fmt.Sprintf("Rejected call %s. %s is now off in its session.", call.ID, call.Tool)
	case call.State == calls.Rejected:
		text = fmt.Sprintf("Rejected call %s.", call.ID)
	case call.State == calls.Cancelled:
		text = fmt.Sprintf("Withdrew call %s.", call.ID)
	default:
		text = fmt.Sprintf("Approved call %s.", call.ID)
	}
	return Reply{Text: rich.Sayf("%s", text), Quiet: true}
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

func (in *invocation) breakGlass() (Reply, error) {
	return decided(in.Gate.BreakGlass(in.tx, in.by, in.callID(), in.note))
}

func (in *invocation) edit() (Reply, error) {
	call, masked, err := in.Gate.Editable(in.tx, in.by, in.callID())
	if err != nil {
		return Reply{}, err
	}
	if in.arguments == nil && in.pairs == nil {
		return Reply{}, in.misuse("It needs the arguments to change.")
	}
	tool, _ := in.Gate.Servers.Known().Find(call.Tool)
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
		return Reply{}, problem("%s did not run: %s.", call.Tool, call.Detail)
	}
	return Reply{}, nil
}

func (in *invocation) show() (Reply, error) { return in.Show(in.tx, in.by, in.callID()), nil }

// Show gives a call's exact arguments and its whole result, as a file if they do not fit a message.
func (r *Runner) Show(tx *store.Tx, by calls.Caller, id string) Reply {
	call, err := r.Gate.People.Show(tx, by, id)
	if err != nil {
		return Refusal(err)
	}
	title := fmt.Sprintf("Call %s: %s, asked for by %s, %s", call.ID, call.Tool, call.Requester, call.State)
	text := rich.Text{rich.Line(rich.Bold(title)), rich.Title("Exact arguments"), rich.Pre("json", call.Args.Indented())}
	add := func(heading, language, body string) {
		if body != "" {
			text = append(text, rich.Title(heading), rich.Pre(language, r.Redactor.Text(body)))
		}
	}
	if call.Card != nil {
		add("Preview", "diff", call.Card.Preview.Text.String())
		add("Changed definition", "diff", call.Card.Change)
	}
	if result, ran := calls.Results.Get(tx, call.ID); ran {
		add("Result", "", result.Text())
	} else {
		add("Outcome", "", call.Detail.String())
	}

	if revealed := text.Map(rich.Reveal); revealed.Fits() {
		return Reply{Text: revealed, Secret: true}
	}
	data := text.String() + "\n"
	if len(data) > rich.MaxFileSize {
		data = rich.Abridge(data, rich.MaxFileSize/5) // a character is at most four bytes
	}
	file := rich.File{Name: "call-" + call.ID + ".txt", MIME: "text/plain", Data: []byte(data), Caption: "Call " + call.ID + ", in full"}
	return Reply{File: &file, Secret: true}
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
		return Reply{Text: rich.Sayf("No call waits for a decision here."), Quiet: true}, nil
	}
	text := rich.Text{rich.Line(rich.Bold("Waiting for a decision"))}
	for _, call := range waiting[:min(len(waiting), mostPending)] {
		spans := []rich.Span{rich.Code(call.ID), rich.Plain(" "), rich.Code(oneLine(call.Tool+" "+call.Target(in.Redactor), 100)),
			rich.Plainf(" for %s, expires %s", call.Requester, in.Gate.Policy().Printer(in.tx.Now()).Clock(call.Deadline))}
		if call.Restored {
			spans = slices.Insert(spans, 0, rich.Bold("⚠️ restored; may already have run: "))
		}
		if need := call.Terms.Quorum.Need; need > 1 {
			spans = append(spans, rich.Plainf(", %d of %s", len(call.Votes), policy.Count(need, "approval")))
		}
		if link := in.Host.CardLink(in.tx, call.ID, in.by.Session.Chat); link != "" {
			spans = append(spans, rich.Plain(" · "), rich.Span{Text: "card", URL: link})
		}
		text = append(text, rich.Bullet(spans...))
	}
	if len(waiting) > mostPending {
		text = append(text, rich.Line(rich.Plainf("These are the first %d. Decide some of them to see the rest.", mostPending)))
	}
	return Reply{Text: text, Quiet: true}, nil
}
