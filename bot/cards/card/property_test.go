package card_test

import (
	"cmp"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"nodbot/approvals/args"
	"nodbot/approvals/audit"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/bot/cards/card"
	"nodbot/bot/chat"
	"nodbot/bot/slack"
	"nodbot/bot/telegram"
	"nodbot/cmd/nodbot/testkit/chattest"
	"nodbot/cmd/nodbot/testkit/slacktest"
	"nodbot/cmd/nodbot/testkit/telegramtest"
)

// literal pieces must reach the reader exactly as they are, and the others in some visible form.
var (
	literal = []string{
		"a_b", "[c](", "<b>", "</pre>", "<!channel>", "<@U0LEAD>", "@everyone", "@someone_else", "/start", "`", "```", "*x*", "&amp;", "&", ":smile:",
		"https://example.com/?a=1&b=2", "😀", "👩‍💻", "𝒳", "查询", "שלום", `\`, "x y",
	}
	awkward = []string{
		"\n", "\r\n", "\t", " ", "\x00", "\x1b[2J", "\u202e", "\u200b", "\u2028", "\U000e0041", "\ufeff", "\u0301\u0301\u0301", `"`, "”", " · ", "***", "⟨", "⏎",
		secret, forgery,
	}
	states = []calls.State{
		calls.Approved, calls.Running, calls.Succeeded, calls.Failed, calls.Unknown,
		calls.Released, calls.Rejected, calls.Expired, calls.Cancelled, calls.Blocked,
	}
)

const forgery = "\nForged line\n"

var seeds = flag.Int("seeds", 60, "how many random cards to try")

type dice struct {
	*rand.Rand
	// pieces are what texts are made of.
	pieces []string
}

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func (d dice) text() string {
	pieces := d.pieces
	if d.IntN(3) == 0 {
		pieces = []string{pick(d, pieces...)} // the worst cases are all of one kind
	}
	var out strings.Builder
	for range pick(d, 0, 1, 3, 3, 20, 20, 150, 600) {
		out.WriteString(pick(d, pieces...))
	}
	return out.String()
}

func (d dice) texts(most int) (texts []string) {
	for range pick(d, 0, 1, 3, most) {
		texts = append(texts, d.text())
	}
	return texts
}

func (d dice) value(depth int) args.Value {
	switch kind := d.IntN(8); {
	case kind == 0:
		return args.Value{Kind: args.Number, Text: strings.Repeat("9", 1+d.IntN(300))}
	case kind == 1:
		return args.Value{Kind: args.Bool, Text: "true"}
	case kind == 2 && depth > 0:
		return args.Value{Kind: args.Array, Items: []args.Value{d.value(depth - 1), d.value(depth - 1)}}
	case kind == 3 && depth > 0:
		return args.Value{}.With(d.text(), d.value(depth-1))
	}
	return args.Text(d.text())
}

// call has a path that must be shown literally, after all its other arguments.
func (d dice) call(t testing.TB, people []string) (call calls.Call, path string) {
	call = waiting(t, "{}")
	for i, name := range d.texts(14) {
		call.Args.Fields = append(call.Args.Fields, args.Field{Name: fmt.Sprint(name, "_k", i), Value: d.value(6)})
	}
	for i := range pick(d, 0, 0, 0, 0, 0, 0, 0, 2000) {
		call.Args.Fields = append(call.Args.Fields, args.Field{Name: fmt.Sprint("k", i), Value: args.Text("v")})
	}
	path = "p" + pick(d, literal...) + pick(d, literal...)
	call.Args = call.Args.With("path", args.Text(path))
	for _, name := range []string{"command", "url", "query"}[:d.IntN(4)] {
		call.Args = call.Args.With(name, args.Text(strings.Repeat(d.text(), pick(d, 1, 1, 1, 10))))
	}
	if call.Kind = pick(d, "", "", "", "", "", "", calls.AccessCall, calls.AcceptCall); call.Kind == calls.AccessCall {
		call.Args = call.Args.With("tools", args.Value{Kind: args.Array, Items: slices.Repeat([]args.Value{args.Text(d.text())}, 20)})
	}
	for _, field := range []*string{
		&call.Tool, &call.Server, &call.Description, &call.Words, &call.Reason, &call.Folder, &call.Detail.Text, &call.Progress.Text, &call.Terms.Reason.Text,
		&call.Card.Label, &call.Card.Change, &call.Requester.Label,
	} {
		*field = d.text()
	}
	call.Requester.Name = pick(d, "dev", call.Requester.ID)
	call.Runner, call.TurnedOff, call.Successor = pick(d, calls.ByWorker, calls.ByGateway), d.IntN(2) == 0, pick(d, "", "bcde3456")
	call.Terms.Risk, call.Terms.Fuse = pick(d, policy.Low, policy.Medium, policy.High), pick(d, "", policy.LongChain)
	call.Terms.Quorum = policy.Quorum{Need: pick(d, 1, 1, 60), NoSelf: d.IntN(2) == 0, BreakGlass: d.IntN(2) == 0}
	call.DecidedBy = people[:pick(d, 0, 1, 50)]
	for _, name := range call.DecidedBy {
		call.Votes = append(call.Votes, policy.Vote{By: policy.Actor{Name: name, Role: "approver"}, BreakGlass: pick(d, "", d.text())})
		call.Card.Audience = append(call.Card.Audience, calls.Destination{Chat: "slack:C" + name})
	}
	for _, target := range d.texts(8) {
		call.Card.Trail = append(call.Card.Trail, calls.Step{Tool: "fs_read", Target: target})
	}
	call.Card.Warnings, call.Card.Notify = msg.And(d.texts(12)).Args, people[:pick(d, 0, 0, 2, len(people))]
	masked := func() string { return strings.ReplaceAll(d.text(), secret, "***") } // as the gate stores previews
	call.Card.Preview = pick(d, calls.Preview{}, calls.Preview{Problem: msg.Text(d.text())}, calls.Preview{Text: msg.Text(masked())},
		calls.Preview{Text: msg.Text(pick(d, "", "\\ New file\n") + "@@ -1,9 +1,9 @@" + strings.Repeat("\n "+masked()+"\n+"+masked(), 9)), Diff: true, Secrets: 2})
	call.Decision, call.Decided, call.Ended = pick(d, audit.ApprovedByUser, audit.ByGrant, audit.RejectedByUser), noon, noon.Add(time.Hour)
	call.Started = noon
	return call, path
}

// checkDrawn holds a card against what every card promises, whatever the platform.
func checkDrawn(t *testing.T, drawn chat.Card) {
	t.Helper()
	text := drawn.Text()
	if !text.Fits() {
		t.Fatalf("the card does not fit:\n%s", text)
	}
	if s := text.String(); strings.Contains(s, secret) || rich.Reveal(s) != s || !utf8.ValidString(s) {
		t.Fatalf("the card holds a secret or a hidden character:\n%q", s)
	}
	for _, block := range text {
		if line := (rich.Text{block}).String(); block.Kind != rich.Verbatim && strings.Contains(line, "\n") {
			t.Fatalf("outside text starts a line of its own: %q", line)
		}
	}
	if buttons := slices.Concat(drawn.Buttons...); len(buttons) > chat.MaxButtons || slices.ContainsFunc(buttons, func(b chat.Button) bool {
		_, id, ok := card.ParseButton(b.Data)
		return !ok || id != drawn.ID
	}) {
		t.Fatalf("its buttons are %v", buttons)
	}
}

type screen struct {
	chattest.Chat
	platform chat.Platform
}

// show posts a card, or edits the message at ref, and returns what people then see.
func (s screen) show(t *testing.T, ref chat.Ref, drawn chat.Card, mayPing []string) chattest.Seen {
	t.Helper()
	checkDrawn(t, drawn)
	var err error
	if ref.Message == "" {
		ref, err = s.platform.Post(t.Context(), s.NewSession(s.Group(0)), chat.Message{Card: &drawn})
	} else {
		err = s.platform.Edit(t.Context(), ref, chat.Message{Card: &drawn})
	}
	if err != nil {
		t.Fatalf("%s refused the card: %v\n%s", s.Name(), err, drawn.Text())
	}
	seen := s.Board().Await(t, "the card", func(m chattest.Seen) bool { return m.Ref == ref })
	if want := slices.Concat(drawn.Buttons...); !slices.EqualFunc(seen.Buttons, want, func(a, b chat.Button) bool { return a.Data == b.Data }) {
		t.Fatalf("%s shows the buttons %v, want %v", s.Name(), seen.Buttons, want)
	}
	for _, id := range seen.Pinged {
		if !slices.ContainsFunc(mayPing, func(name string) bool { return s.User(name) == id }) {
			t.Fatalf("%s pinged %s:\n%s", s.Name(), id, seen.Text)
		}
	}
	return seen
}

func TestAnyCardHoldsOnBothPlatforms(t *testing.T) {
	slackServer, telegramServer, log := slacktest.New(t), telegramtest.New(t), slog.New(slog.DiscardHandler)
	onSlack, slackErr := slack.New(slack.Options{BotToken: slacktest.BotToken, AppToken: slacktest.AppToken, APIURL: slackServer.APIURL(), Log: log})
	onTelegram, telegramErr := telegram.New(telegram.Options{Token: telegramtest.Token, APIURL: telegramServer.URL(), Log: log})
	if err := cmp.Or(slackErr, telegramErr); err != nil {
		t.Fatal(err)
	}
	var names []string
	var people []policy.Person
	for i := range 100 {
		name := fmt.Sprint("approver", i, strings.Repeat("x", i))
		names, people = append(names, name), append(people, policy.Person{Name: name, Role: "approver", IDs: []string{slackServer.User(name), telegramServer.User(name)}})
	}
	s := setting(people...)

	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(seed, 6)), slices.Concat(literal, awkward)}
			call, path := d.call(t, names)
			onlooker := d.IntN(5) == 0
			ended := call
			ended.State = states[seed%uint64(len(states))]
			view := card.View{Onlooker: onlooker, Opened: seed%2 == 0, Can: everything, Answer: d.text()}
			question, receipt := s.Draw(call, view), s.Draw(ended, view)
			var batch chat.Card
			if seed%10 == 0 {
				batch = s.DrawBatch("allabcd2345", slices.Repeat([]calls.Call{call, ended}, card.MaxBatch/2))
			}

			for _, on := range []screen{{slackServer, onSlack}, {telegramServer, onTelegram}} {
				seen := on.show(t, chat.Ref{}, question, names)
				if !onlooker && !strings.HasPrefix(labels(question), "Approve|Reject") {
					t.Errorf("its buttons are\n%s", labels(question))
				}
				if call.Kind == calls.ToolCall && !strings.Contains(seen.Text, "path: "+path+"\n") {
					t.Errorf("%s does not show the path %q:\n%s", on.Name(), path, seen.Text)
				}
				for _, name := range []string{"command", "url", "query"} {
					if _, has := call.Args.Get(name); has && call.Kind == calls.ToolCall && !strings.Contains(seen.Text, "\n"+name+":") {
						t.Errorf("%s does not show the %s:\n%s", on.Name(), name, seen.Text)
					}
				}
				if on.show(t, seen.Ref, receipt, nil); strings.Contains(labels(receipt), "Approve") {
					t.Errorf("the receipt has the buttons\n%s", labels(receipt))
				}
				if batch.ID != "" {
					on.show(t, chat.Ref{}, batch, nil)
				}
			}
		})
	}
}

func FuzzDraw(f *testing.F) {
	f.Add(uint64(1), "a", "\n")
	f.Add(uint64(2), "\xff", "\U000e0041")
	f.Add(uint64(3), "\u200d😀", "\u0301")
	f.Fuzz(func(t *testing.T, seed uint64, one, other string) {
		d := dice{rand.New(rand.NewPCG(seed, 6)), []string{rich.Cut(one, 20), rich.Cut(other, 20), " " + secret + " ", forgery}}
		call, _ := d.call(t, slices.Repeat([]string{"lead"}, 50))
		checkDrawn(t, setting().Draw(call, opened))
		call.State = pick(d, states...)
		checkDrawn(t, setting().Draw(call, card.View{Onlooker: true, Answer: d.text()}))
	})
}
