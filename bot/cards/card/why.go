package card

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
)

func (d *drawing) why() (text rich.Text) {
	call := d.call
	if _, whole := d.titleWords(); !whole {
		text = append(text, d.quote(d.requester()+" asked:", call.Words, 240))
	}
	if source := "The model's reason:"; call.Reason != "" {
		if call.Runner != calls.ByWorker {
			source = "The client's reason:"
		}
		text = append(text, d.quote(source, call.Reason, 240))
	}
	if call.Terms.Fuse != "" {
		text = append(text, rich.Line(rich.Bold("Needs a card: "), rich.Plain(d.line(call.Terms.Reason.String(), 240)+".")))
	}
	return text
}

// trail shows the turn's earlier calls where it is their sequence that needs a look.
func (d *drawing) trail() rich.Text {
	steps := d.call.Card.Trail
	if fuse := d.call.Terms.Fuse; len(steps) == 0 || (fuse != policy.LongChain && fuse != policy.AfterUntrusted && fuse != policy.AfterRejection) {
		return nil
	}
	text := rich.Text{rich.Line(rich.Bold("What led here:"))}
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
	return rich.Text{rich.Line(rich.Plain("It waits for "), rich.Code(d.line(first.Tool, 100)), rich.Plain(" (call "+first.ID+"), which comes first."))}
}

const mostWarnings = 5

func (d *drawing) warnings() (text rich.Text) {
	var warnings []string
	if d.Policy.Rank(d.call.Requester) == policy.Guest {
		warnings = append(warnings, "A guest asked for this.")
	}
	if i := slices.IndexFunc(d.arguments, func(a argument) bool { return a.deciding && mixesAlphabets(a.Value.JSON()) }); i >= 0 {
		warnings = append(warnings, "A word in "+d.argumentName(d.arguments[i].Name)+" mixes Latin with Cyrillic or Greek letters, which look alike.")
	}
	for _, warning := range d.call.Card.Warnings {
		warnings = append(warnings, warning.String())
	}
	for i, warning := range warnings {
		if left := len(warnings) - i; i == mostWarnings && left > 1 {
			return append(text, rich.Line(rich.Plainf("⚠️ And %d more warnings.", left)))
		}
		text = append(text, rich.Line(rich.Plain("⚠️ "+d.line(warning, 200))))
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
		people, groups := d.Policy.Voters(quorum, call.Requesters())
		var voted []string
		for _, vote := range call.Votes {
			if d.Policy.MayApprove(quorum, d.Policy.Current(vote.By), call.Requesters()) {
				voted = append(voted, vote.By.Name)
			}
		}
		tally := rich.Line(rich.Bold("Needs " + policy.Count(max(quorum.Need, 1), "approval") + "."))
		if len(voted) > 0 {
			tally = rich.Line(rich.Bold(fmt.Sprintf("%d of %d approvals", len(voted), quorum.Need)), rich.Plain(", from "+d.names(voted, "and")+"."))
		}
		left := slices.DeleteFunc(people, func(name string) bool { return slices.Contains(voted, name) })
		for _, group := range groups {
			left = append(left, "a member of "+group)
		}
		text = rich.Text{tally, rich.Line(rich.Plain("Can still approve: " + cmp.Or(d.names(left, "or"), "nobody") + "."))}
	}
	if d.onlooker {
		var places []string
		for _, to := range call.Card.Audience {
			if place := cmp.Or(to.Chat, "the approvers' direct messages"); !slices.Contains(places, place) {
				places = append(places, place)
			}
		}
		text = append(text, rich.Line(rich.Plain("The card went to "+d.names(places, "and")+". This message follows it.")))
	}
	if mentions := Mentions(d.Policy, call.Card.Notify); len(mentions) > 0 && (!d.onlooker || OnlyDirect(call)) {
		text = append(text, rich.Line(append([]rich.Span{rich.Plain("Calling ")}, mentions...)...))
	}
	return text
}

// OnlyDirect reports whether a card goes only to direct messages, where a mention
// reaches nobody else. The requester's copy then carries the mentions.
func OnlyDirect(call calls.Call) bool {
	return !slices.ContainsFunc(call.Card.Audience, func(to calls.Destination) bool { return to.User == "" })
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
func Mentions(p *policy.Policy, list []string) (spans []rich.Span) {
	people, groups := p.Named(list)
	for _, group := range slices.Backward(groups) {
		people = slices.Insert(people, 0, policy.Person{Name: group, IDs: []string{group}})
	}
	for i, person := range people {
		if i == mostMentions {
			return append(spans, rich.Plainf(" (and not %d more)", len(people)-i))
		}
		if i > 0 {
			spans = append(spans, rich.Plain(", "))
		}
		spans = append(spans, rich.Span{Text: rich.Cut(rich.Literal(person.Name), 24), Mention: person.IDs})
	}
	return spans
}
