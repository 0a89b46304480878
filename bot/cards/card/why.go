package card

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
)

func (d *drawing) why() (text chat.Text) {
	call := d.call
	if _, whole := d.titleWords(); !whole {
		text = append(text, d.quote(d.requester()+" asked:", call.Words, 240))
	}
	if source := "The model's reason:"; call.Reason != "" {
		if call.Runner != approvals.ByWorker {
			source = "The client's reason:"
		}
		text = append(text, d.quote(source, call.Reason, 240))
	}
	if call.Terms.Fuse != "" {
		text = append(text, chat.Line(chat.Bold("Needs a card: "), chat.Plain(d.line(call.Terms.Reason, 240)+".")))
	}
	return text
}

// trail shows the turn's earlier calls where it is their sequence that needs a look.
func (d *drawing) trail() chat.Text {
	steps := d.call.Card.Trail
	if fuse := d.call.Terms.Fuse; len(steps) == 0 || (fuse != policy.LongChain && fuse != policy.AfterUntrusted && fuse != policy.AfterRejection) {
		return nil
	}
	text := chat.Text{chat.Line(chat.Bold("What led here:"))}
	for i := max(len(steps)-1-len(steps)/d.squeeze, 0); i < len(steps); i++ {
		step := d.line(steps[i].Tool+" "+steps[i].Target, 70)
		text = append(text, chat.Block{Kind: chat.Item, Marker: fmt.Sprintf("%d.", i+1), Spans: []chat.Span{chat.Code(step)}})
	}
	return text
}

// order says which call has to end before this one starts.
func (d *drawing) order() chat.Text {
	first := d.call.Order.WaitsFor
	if first.ID == "" || !d.call.State.Open() {
		return nil
	}
	return chat.Text{chat.Line(chat.Plain("It waits for "), chat.Code(d.line(first.Tool, 100)), chat.Plain(" (call "+first.ID+"), which comes first."))}
}

const mostWarnings = 5

func (d *drawing) warnings() (text chat.Text) {
	var warnings []string
	if d.Policy.Rank(d.call.Requester) == policy.Guest {
		warnings = append(warnings, "A guest asked for this.")
	}
	if i := slices.IndexFunc(d.arguments, func(a argument) bool { return a.deciding && mixesAlphabets(a.Value.JSON()) }); i >= 0 {
		warnings = append(warnings, "A word in "+d.argumentName(d.arguments[i].Name)+" mixes Latin with Cyrillic or Greek letters, which look alike.")
	}
	for i, warning := range append(warnings, d.call.Card.Warnings...) {
		if left := len(warnings) + len(d.call.Card.Warnings) - i; i == mostWarnings && left > 1 {
			return append(text, chat.Line(chat.Plainf("⚠️ And %d more warnings.", left)))
		}
		text = append(text, chat.Line(chat.Plain("⚠️ "+d.line(warning, 200))))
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
func (d *drawing) quorum() (text chat.Text) {
	call, quorum := d.call, d.call.Terms.Quorum
	if quorum.Restricted() {
		people, groups := d.Policy.Voters(quorum, call.Requesters())
		var voted []string
		for _, vote := range call.Votes {
			if d.Policy.MayApprove(quorum, d.Policy.Current(vote.By), call.Requesters()) {
				voted = append(voted, vote.By.Name)
			}
		}
		tally := chat.Line(chat.Bold("Needs " + policy.Count(max(quorum.Need, 1), "approval") + "."))
		if len(voted) > 0 {
			tally = chat.Line(chat.Bold(fmt.Sprintf("%d of %d approvals", len(voted), quorum.Need)), chat.Plain(", from "+d.names(voted, "and")+"."))
		}
		left := slices.DeleteFunc(people, func(name string) bool { return slices.Contains(voted, name) })
		for _, group := range groups {
			left = append(left, "a member of "+group)
		}
		text = chat.Text{tally, chat.Line(chat.Plain("Can still approve: " + cmp.Or(d.names(left, "or"), "nobody") + "."))}
	}
	if d.onlooker {
		var places []string
		for _, to := range call.Card.Audience {
			if place := cmp.Or(to.Chat, "the approvers' direct messages"); !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
		text = append(text, chat.Line(chat.Plain("The card went to "+d.names(places, "and")+". This message follows it.")))
	}
	if mentions := Mentions(d.Policy, call.Card.Notify); len(mentions) > 0 && (!d.onlooker || OnlyDirect(call)) {
		text = append(text, chat.Line(append([]chat.Span{chat.Plain("Calling ")}, mentions...)...))
	}
	return text
}

// OnlyDirect reports whether a card goes only to direct messages, where a mention
// reaches nobody else. The requester's copy then carries the mentions.
func OnlyDirect(call approvals.Call) bool {
	return !slices.ContainsFunc(call.Card.Audience, func(to approvals.Destination) bool { return to.User == "" })
}

// names lists the first few, and counts the rest.
func (d *drawing) names(all []string, conjunction string) string {
	most := max(6/d.squeeze, 2)
	var shown []string
	for i, name := range all {
		if i == most && len(all) > most+1 {
			shown = append(shown, fmt.Sprintf("%d others", len(all)-most))
			break
		}
		shown = append(shown, d.line(name, 40))
	}
	if last := len(shown) - 1; last > 0 {
		return strings.Join(shown[:last], ", ") + " " + conjunction + " " + shown[last]
	}
	return strings.Join(shown, "")
}

const mostMentions = 20

// Mentions pings the user groups, people and roles in a list, and counts those past the twentieth.
func Mentions(p *policy.Policy, list []string) (spans []chat.Span) {
	people, groups := p.Named(list)
	for _, group := range slices.Backward(groups) {
		people = slices.Insert(people, 0, policy.Person{Name: group, IDs: []string{group}})
	}
	for i, person := range people {
		if i == mostMentions {
			return append(spans, chat.Plainf(" (and not %d more)", len(people)-i))
		}
		if i > 0 {
			spans = append(spans, chat.Plain(", "))
		}
		spans = append(spans, chat.Span{Text: chat.Cut(chat.Literal(person.Name), 24), Mention: person.IDs})
	}
	return spans
}
