package approvals

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/store"
	"nodbot/store/work"
)

const (
	maxQuestions      = 10 // of one call
	maxQuestionFields = 20
	maxQuestionSchema = 16 << 10
)

// relayQuestions puts a running call's questions to those who may decide it. They are withdrawn
// when running ends, so that a shutdown does not wait for a person.
func (g *Gate) relayQuestions(running context.Context, job *work.Job) func(context.Context, tools.Question) tools.Answer {
	return func(ctx context.Context, q tools.Question) tools.Answer {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(running, cancel)()

		var question calls.Call
		err := job.Update(func(tx *store.Tx) error {
			question = calls.Call{}
			if call, _ := calls.Get(tx, job.ID); call.State == calls.Running && call.Questions <= maxQuestions {
				question = g.askQuestion(tx, &call, q)
			}
			return nil
		})
		if err != nil {
			g.log.Warn("a server's question could not be stored", "call", job.ID, "error", err)
			return tools.Answer{Action: tools.Cancel}
		}
		switch question = g.awaitAnswer(ctx, question); question.State {
		case calls.Succeeded:
			return tools.Answer{Action: tools.Accept, Content: []byte(question.Answer().JSON()), ByPerson: true}
		case calls.Rejected:
			return tools.Answer{Action: tools.Decline, ByPerson: true}
		case calls.Blocked:
			return tools.Answer{Action: tools.Decline}
		}
		return tools.Answer{Action: tools.Cancel}
	}
}

func (g *Gate) askQuestion(tx *store.Tx, call *calls.Call, q tools.Question) calls.Call {
	call.Questions++
	calls.Records.Put(tx, call.ID, *call)

	p := g.Policy()
	d := recheck(tx, p, call)
	question := g.newCall(tx, calls.Request{Session: call.Session, Requester: call.Requester, Message: call.Message, Tool: "question:" + call.Tool, Reason: q.Text})
	question.Kind, question.Server, question.Editors = calls.QuestionCall, call.Server, call.Editors
	question.Terms = calls.Terms{Quorum: call.Terms.Quorum, Timeout: cmp.Or(call.Terms.Timeout, policy.DefaultTimeout)}
	asked := calls.Question{Call: call.ID, Tool: call.Tool, Text: question.Reason, Schema: []byte(cmp.Or(string(q.Schema), "{}"))}

	why := unaskable(asked).Or(sessionFull(tx, call.Session))
	if call.Questions > maxQuestions {
		why = msg.QuestionsTooMany.With(maxQuestions)
	}
	if !why.IsZero() {
		g.block(tx, &question, why)
		return question
	}
	question.Question, question.Args = &asked, asked.FirstAnswer()
	g.ask(tx, p, &question, cmp.Or(d.Rule, &policy.Rule{}), tools.Tool{})
	return question
}

var secretWords = regexp.MustCompile(`(?i)pass ?(word|phrase|code)|\b(secret|token|credentials?|otp|2fa|mfa|pin|cvv)\b|(api|private|access)[ _-]?key|` +
	`(one-time|verification|security|recovery) code|card number|密码|密钥|验证码`)

// unaskable says why a question gets no card. MCP forbids asking for a secret in a form,
// and an answer would stay in the chat, the store and the log.
func unaskable(q calls.Question) (why msg.Message) {
	if _, err := args.Parse(q.Schema); err != nil || len(q.Schema) > maxQuestionSchema || len(q.Fields()) > maxQuestionFields {
		return msg.QuestionUnfit
	}
	fields := q.Fields()
	for _, f := range fields {
		about := f.Name + " " + f.Title + " " + f.Format
		if f.Type == "string" {
			about += " " + f.Description
		}
		if len(fields) == 1 {
			about += " " + q.Text
		}
		switch typed := f.Type != "boolean" && len(f.Choices) == 0; {
		case f.Type == "object":
			return msg.QuestionUnfit
		case typed && (redact.NamesSecret(f.Name) && f.Name != "key" || secretWords.MatchString(about)):
			return msg.QuestionWantsSecret
		}
	}
	return why
}

// awaitAnswer follows a question through its edits until it ends, or withdraws it when ctx does.
func (g *Gate) awaitAnswer(ctx context.Context, question calls.Call) calls.Call {
	for id := question.ID; question.State.Open(); id = question.ID {
		changed, stopListening := g.worker.Listen(callTopic + id)
		leaving := ctx.Err() != nil
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		var latest calls.Call
		err := g.store.Update(limited, func(tx *store.Tx) error {
			if latest, _ = calls.Latest(tx, id); leaving && latest.State == calls.Pending {
				g.end(tx, &latest, calls.Cancelled, msg.QuestionWithdrawn)
			}
			return nil
		})
		if cancel(); err == nil {
			question = latest
		}
		if question.ID == id && question.State.Open() && !leaving {
			select {
			case <-changed:
			case <-time.After(waitPoll):
			case <-ctx.Done():
			}
		}
		if stopListening(); leaving {
			return calls.Call{}
		}
	}
	return question
}

// withdrawQuestions follows the end of a call, which another replica may have had to record.
func (g *Gate) withdrawQuestions(tx *store.Tx, call calls.Call) {
	if call.Questions == 0 {
		return
	}
	for _, open := range WaitingIn(tx, call.Session) {
		if open.Question != nil && open.Question.Call == call.ID {
			g.end(tx, &open, calls.Cancelled, msg.QuestionWithdrawn)
		}
	}
}

// checkAnswer refuses a yes to a question whose answer the server could not take.
func (g *Gate) checkAnswer(tx *store.Tx, question *calls.Call) error {
	if question.Kind != calls.QuestionCall {
		return nil
	}
	if call, _ := calls.Get(tx, question.Question.Call); call.State != calls.Running {
		g.end(tx, question, calls.Cancelled, msg.QuestionWithdrawn)
		return question.Outcome()
	}
	return misfit(*question)
}

func misfit(question calls.Call) error {
	if missing := question.Missing(); len(missing) > 0 {
		return msg.QuestionIncomplete.With(msg.And(missing))
	}
	if err := args.Validate(question.Question.Schema, question.Answer()); err != nil {
		return msg.QuestionMisfit.With(err.Error())
	}
	return nil
}

// editAnswer replaces a waiting question by one with another answer.
func (g *Gate) editAnswer(tx *store.Tx, by calls.Caller, old calls.Call, answer args.Value) (calls.Call, error) {
	fields := old.Question.Fields()
	for _, given := range answer.Fields {
		if !slices.ContainsFunc(fields, func(f calls.QuestionField) bool { return f.Name == given.Name }) {
			return old, msg.CardUnchanged.With(msg.QuestionNoField.With(rich.Cut(given.Name, 40)))
		}
		if text := given.Value.JSON(); g.redactor.Text(text) != text {
			return old, msg.CardUnchanged.With(msg.QuestionGotSecret)
		}
	}
	if answer.Equal(old.Args) {
		return old, msg.CardUnchanged.With(msg.SameArguments)
	}
	// Whoever answers is no requester, so filling it in does not bar them from approving it.
	next := g.successorOf(tx, old, msg.Message{})
	next.Kind, next.Server, next.Question, next.Terms, next.Args, next.Card = old.Kind, old.Server, old.Question, old.Terms, answer, nil
	if err := misfit(next); err != nil && len(next.Missing()) == 0 {
		return old, err
	}
	entry := old.Entry(audit.Edited)
	entry.By, entry.Args, entry.Successor = by.Name, &next.Args, next.ID
	g.audit.Append(tx, entry)
	old.DecidedBy = []string{by.Name}
	p := g.Policy()
	call, _ := calls.Get(tx, old.Question.Call)
	g.replace(tx, p, &old, &next, policy.Decision{Rule: cmp.Or(recheck(tx, p, &call).Rule, &policy.Rule{})}, tools.Tool{}, msg.EditedBy.With(by.String()))
	return next, nil
}
