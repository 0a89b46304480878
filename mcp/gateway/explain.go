package gateway

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"nodbot/approvals"
	"nodbot/approvals/budget"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
)

const comeBack = "Make the very same call again, with the arguments that you sent, to go on waiting: that joins this call, so there is one card and it runs only once."

// explain tells a client's model what became of a call that has no result, and what to do next.
func (g *Gateway) explain(r *request, call calls.Call, err error) string {
	switch {
	case errors.Is(err, budget.ErrTooFast):
		return "Refused: this client is over its rate of calls. Wait, then try again."
	case isRefusal(err):
		return "Refused: " + err.Error()
	case err != nil && call.Card != nil:
		return fmt.Sprintf("Call %s could not be followed: %s. %s", call.ID, g.storeFault(r, err), comeBack)
	case err != nil && call.State == calls.Running:
		return fmt.Sprintf("The outcome of call %s is unknown: %s. Check whether it took effect before you try again.", call.ID, g.storeFault(r, err))
	case err != nil:
		return "The call was not made: " + g.storeFault(r, err) + "."
	}

	what, cause := fmt.Sprintf("%s (call %s)", call.Tool, call.ID), strings.TrimSuffix(g.redactor.Text(call.Detail.String()), ".")
	deciders := strings.Join(call.DecidedBy, " and ")
	switch call.State {
	case calls.Pending:
		return fmt.Sprintf("%s is still waiting for approval in the chat, for up to %s more. It has not run. %s", what, g.timeLeft(call), comeBack)
	case calls.Approved, calls.Running:
		if call.Card == nil {
			return what + " was allowed, but has not started and will not. Try again."
		}
		return fmt.Sprintf("%s was approved, and nodbot is still waiting for its result. %s", what, comeBack)
	case calls.Blocked:
		// A guest is not told of the team's systems.
		catalog := g.gate.Servers.Known()
		if server := catalog.ServerAtFault(call.Tool); server != "" && call.Server == "" && g.gate.People.Has(r.caller.Actor, people.UseCommands) {
			problem := strings.TrimSuffix(catalog.Problems[server], ".")
			return fmt.Sprintf("%s did not run, because it is not on offer now. Server %s: %s.", what, server, g.redactor.Text(problem))
		}
		return fmt.Sprintf("%s was refused by nodbot's policy: %s.", what, cause)
	case calls.Rejected:
		if cause == "" {
			return fmt.Sprintf("%s was rejected by %s, and did not run. Do not repeat it or work around it.", what, deciders)
		}
		return fmt.Sprintf("%s was rejected by %s, and did not run. Their note: %s", what, deciders, call.Detail)
	case calls.Expired:
		return fmt.Sprintf("%s expired, and did not run: %s.", what, cause)
	case calls.Cancelled:
		return fmt.Sprintf("%s was cancelled, and did not run: %s.", what, cause)
	case calls.Unknown:
		return fmt.Sprintf("The outcome of %s is unknown: %s. Check whether it took effect before you try again.", what, cause)
	case calls.Released:
		if deciders == "" {
			return fmt.Sprintf("%s was allowed by nodbot's policy: %s.", what, call.Terms.Reason)
		}
		return fmt.Sprintf("%s was approved by %s.", what, deciders)
	case calls.Succeeded:
		return what + " succeeded, but its result is no longer kept."
	default:
		return fmt.Sprintf("%s failed: %s.", what, cause)
	}
}

func isRefusal(err error) bool {
	_, refused := errors.AsType[approvals.RefusedError](err)
	return refused
}

func (g *Gateway) timeLeft(call calls.Call) string {
	return msg.Duration(max(call.Deadline.Sub(g.store.Now()).Round(time.Second), time.Second)).String()
}

// editNote says that people changed the call, if they did.
func (g *Gateway) editNote(call calls.Call) string {
	if len(call.Editors) == 0 {
		return ""
	}
	masked := g.redactor.ArgsForModel(call.Args)
	return fmt.Sprintf("Note from nodbot: %s edited this call, so its arguments are not the ones that you sent. They are: %.4000s",
		strings.Join(call.Editors, " and "), masked.JSON())
}

// storeFault logs an error, which is no client's business, and returns words for the client.
func (g *Gateway) storeFault(r *request, err error) string {
	if r.Context().Err() == nil {
		g.log.Error("a client's request failed", "client", r.from.client, "error", err)
	}
	return "nodbot cannot use its store just now; try again in a moment"
}
