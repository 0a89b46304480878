package card

import (
	"cmp"
	"fmt"
	"slices"
	"unicode"

	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/people"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

func (d *drawing) why() (text rich.Text) {
	call := d.call
	if _, whole := d.titleWords(); !whole {
		text = append(text, d.quote(msg.CardAsked.With(d.requester()), call.Words, 240))
	}
	if source := msg.CardModelsReason; call.Reason != "" {
		if call.Runner != calls.ByWorker {
			source = msg.CardClientsReason
		}
		text = append(text, d.quote(source, call.Reason, 240))
	}
	if call.Terms.Fuse != "" {
		text = append(text, d.Printer.Line(msg.CardNeeded.With(d.line(d.say(call.Terms.Reason), 240))))
	}
	return text
}

// trail shows the turn's earlier calls where it is their sequence that needs a look.
func (d *drawing) trail() rich.Text {
	steps := d.call.Card.Trail
	if fuse := d.call.Terms.Fuse; len(steps) == 0 || (fuse != policy.LongChain && fuse != policy.AfterUntrusted && fuse != policy.AfterRejection) {
		return nil
	}
	text := d.Printer.Text(msg.CardTrail)
	for i := max(len(steps)-1-len(steps)/d.squeeze, 0); i < len(steps); i++ {
		step := d.line(steps[i].Tool+" "+steps[i].Target, 70)
		text = append(text, rich.Block{Kind: rich.Item, Marker: fmt.Sprintf("%d.", i+1), Spans: []rich.Span{rich.Code(step)}})
	}
	return text
}

// order says which call has to end before this one starts.
func (d *drawing) order() rich.Text {
	first := d.call.Order.WaitsFor
	if first.ID == "" || !d.call.State.Open() {
		return nil
	}
	return d.Printer.Text(msg.CardWaitsFor.With(d.line(first.Tool, 100), first.ID))
}

const mostWarnings = 5

func (d *drawing) warnings() (text rich.Text) {
	var warnings []msg.Message
	if d.Policy.Rank(d.call.Requester) == policy.Guest {
		warnings = append(warnings, msg.CardFromGuest)
	}
	if i := slices.IndexFunc(d.arguments, func(a argument) bool { return a.deciding && mixesAlphabets(a.Value.JSON()) }); i >= 0 {
		warnings = append(warnings, msg.CardMixedAlphabets.With(d.argumentName(d.arguments[i].Name)))
	}
	warnings = append(warnings, d.call.Card.Warnings...)
	for i, warning := range warnings {
		if left := len(warnings) - i; i == mostWarnings && left > 1 {
			return append(text, rich.Line(rich.Plain("⚠️ "+d.say(msg.CardMoreWarnings.With(left)))))
		}
		text = append(text, rich.Line(rich.Plain("⚠️ "+d.line(d.say(warning), 200))))
	}
	return text
}

func mixesAlphabets(s string) bool {
	latin, other := false, false
	for _, r := range s {
		if r < unicode.MaxASCII && !unicode.IsLetter(r) {
			latin, other = false, false
		}
		latin, other = latin || (r < unicode.MaxASCII && unicode.IsLetter(r)), other || (r > unicode.MaxLatin1 && unicode.In(r, unicode.Cyrillic, unicode.Greek))
		if latin && other {
			return true
		}
	}
	return false
}

// quorum says who has approved and who can still, unless any one approver will do.
func (d *drawing) quorum() (text rich.Text) {
	call, quorum := d.call, d.call.Terms.Quorum
	if quorum.Restricted() {
		voters, groups := d.Policy.Voters(quorum, call.Requesters())
		var voted []string
		for _, vote := range call.Votes {
			if d.Policy.MayApprove(quorum, d.Policy.Current(vote.By), call.Requesters()) {
				voted = append(voted, vote.By.Name)
			}
		}
		tally := msg.CardNeeds.With(max(quorum.Need, 1))
		if len(voted) > 0 {
			tally = msg.CardTally.With(len(voted), quorum.Need, d.names(voted, msg.AndOf))
		}
		left := slices.DeleteFunc(voters, func(name string) bool { return slices.Contains(voted, name) })
		for _, group := range groups {
			left = append(left, d.say(msg.CardMemberOf.With(group)))
		}
		text = d.Printer.Text(tally, msg.CardCanApprove.With(d.names(left, msg.OrOf).Or(msg.CardNobody)))
	}
	if d.Onlooker {
		var places []string
		for _, to := range call.Card.Audience {
			if place := cmp.Or(to.Chat, d.say(msg.CardDirectMessages)); !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
		text = append(text, d.Printer.Line(msg.CardWentTo.With(d.names(places, msg.AndOf))))
	}
	if mentions := d.Mentions(people.Called(d.Policy, call, call.Card.Notify)); len(mentions) > 0 && (!d.Onlooker || OnlyDirect(call)) {
		text = append(text, rich.Line(append(d.Printer.Spans(msg.CardCalling), mentions...)...))
	}
	return text
}

// OnlyDirect reports whether a card goes only to direct messages, where a mention
// reaches nobody else. The requester's copy then carries the mentions.
func OnlyDirect(call calls.Call) bool {
	return !slices.ContainsFunc(call.Card.Audience, func(to calls.Destination) bool { return to.User == "" })
}

// names lists the first few, and counts the rest.
func (d *drawing) names(all []string, list func(...msg.Message) msg.Message) msg.Message {
	if len(all) == 0 {
		return msg.Message{}
	}
	most := max(6/d.squeeze, 2)
	var shown []msg.Message
	for i, name := range all {
		if i == most && len(all) > most+1 {
			return list(append(shown, msg.CardOthers.With(len(all)-most))...)
		}
		shown = append(shown, msg.Text(d.word(name, 40)))
	}
	return list(shown...)
}

const mostMentions = 20

// Mentions pings user groups and people, and counts those past the twentieth.
func (s Setting) Mentions(called []policy.Person, groups []string) (spans []rich.Span) {
	for _, group := range slices.Backward(groups) {
		called = slices.Insert(called, 0, policy.Person{Name: group, IDs: []string{group}})
	}
	for i, person := range called {
		if i == mostMentions {
			return append(spans, s.Printer.Spans(msg.CardNotCalled.With(len(called)-i))...)
		}
		if i > 0 {
			spans = append(spans, rich.Plain(", "))
		}
		spans = append(spans, rich.Span{Text: rich.Cut(rich.Literal(person.Name), 24), Mention: person.IDs})
	}
	return spans
}
