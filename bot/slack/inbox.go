package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"nodbot/approvals/msg"
	"nodbot/bot/chat"
)

const (
	ackWindow = 3 * time.Second
	// retryWindow covers Slack's last redelivery, five minutes after the one before.
	retryWindow = 7 * time.Minute
	maxQueued   = 4096 // messages not yet handled; Slack sends the rest again
	maxUnstored = 32   // failed messages remembered for one thread
)

// ack is what to tell Slack about an event.
type ack struct {
	stored bool
	// reply goes with the acknowledgement, and keeps a dialog open.
	reply *slack.ViewSubmissionResponse
}

// inbox carries events to the Sink for one Run, however they arrived.
type inbox struct {
	p    *Platform
	sink chat.Sink
	self *slack.AuthTestResponse
	// ctx outlives Run's, so that what is under way is stored and acknowledged.
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup

	unstored *cache[[]*queued] // by thread: messages that the Sink failed to store
	shown    *cache[struct{}]  // answers given, so that twins and retries do not repeat them

	mu      sync.Mutex
	closed  bool
	threads map[chat.Place][]*queued // has a key for as long as that thread's worker runs
	queued  int
}

type queued struct {
	*incoming
	settle  func(ack)
	arrived time.Time
}

func newInbox(ctx context.Context, p *Platform, sink chat.Sink, self *slack.AuthTestResponse) *inbox {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	return &inbox{
		p: p, sink: sink, self: self, ctx: ctx, cancel: cancel,
		unstored: newCache[[]*queued](), shown: newCache[struct{}](), threads: map[chat.Place][]*queued{},
	}
}

// close turns new events away, and gives the others until Slack would stop waiting.
func (b *inbox) close() {
	b.mu.Lock()
	b.closed = true
	b.mu.Unlock()
	deadline := time.AfterFunc(ackWindow, b.cancel)
	b.work.Wait()
	deadline.Stop()
	b.cancel()
}

// receive takes a payload of one of Socket Mode's kinds. It never waits for the
// Sink, and calls settle exactly once.
func (b *inbox) receive(kind string, payload []byte, settle func(ack)) {
	var in *incoming
	var err error
	chat.Survive(b.p.opts.Log, func() { in, err = b.decode(kind, payload) })
	if err != nil {
		b.p.opts.Log.Warn("dropped a Slack event that cannot be read", "kind", kind, "error", err)
	}
	var once sync.Once
	switch {
	case in == nil:
		settle(ack{stored: true}) // another delivery would fare no better
	case !b.admit(&queued{in, func(v ack) { once.Do(func() { settle(v) }) }, time.Now()}):
		settle(ack{})
	}
}

func (b *inbox) decode(kind string, payload []byte) (*incoming, error) {
	switch kind {
	case socketmode.RequestTypeEventsAPI:
		return decodeMessage(payload, b.self, b.p.opts.Command)
	case socketmode.RequestTypeInteractive:
		return decodeInteraction(payload)
	case socketmode.RequestTypeSlashCommands:
		var command slack.SlashCommand
		if err := json.Unmarshal(payload, &command); err != nil {
			return nil, err
		}
		return decodeCommand(command, b.self), nil
	}
	return nil, nil
}

// survive lets a bug cost only its own event, which is acknowledged, since it would do the same again.
func (b *inbox) survive(q *queued, handle func()) {
	if !chat.Survive(b.p.opts.Log, handle) {
		q.settle(ack{stored: true})
	}
}

func (b *inbox) admit(q *queued) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.closed:
		return false
	case q.Kind != chat.Said || q.Slash:
		b.work.Go(func() { b.survive(q, func() { b.handle(q) }) })
		return true
	case b.queued >= maxQueued:
		return false
	}
	thread := q.Ref.Place
	if q.Direct {
		thread.Thread = ""
	}
	line, running := b.threads[thread]
	b.threads[thread] = insertByTime(line, q)
	b.queued++
	if !running {
		b.work.Go(func() {
			for next := b.next(thread); next != nil; next = b.next(thread) {
				b.survive(next, func() { b.handleInOrder(thread.Chat+"/"+thread.Thread, next) })
			}
		})
	}
	return true
}

// insertByTime undoes the overtaking that two sockets allow. Timestamps are of one width.
func insertByTime(line []*queued, q *queued) []*queued {
	i := len(line)
	for i > 0 && line[i-1].Ref.Message > q.Ref.Message {
		i--
	}
	return slices.Insert(line, i, q)
}

func (b *inbox) next(thread chat.Place) *queued {
	b.mu.Lock()
	defer b.mu.Unlock()
	line := b.threads[thread]
	if len(line) == 0 {
		delete(b.threads, thread)
		return nil
	}
	b.threads[thread] = line[1:]
	b.queued--
	return line[0]
}

// handleInOrder first offers the thread's earlier failures again. Waiting for Slack
// to resend them would stall the thread, since they may go to another replica.
func (b *inbox) handleInOrder(thread string, q *queued) {
	unstored, hadUnstored := b.unstored.get(thread)
	unstored = slices.DeleteFunc(unstored, func(o *queued) bool { return o.ID == q.ID || time.Since(o.arrived) > retryWindow })
	earlier := func() bool { return len(unstored) > 0 && unstored[0].Ref.Message < q.Ref.Message }
	for earlier() && b.handle(unstored[0]) {
		unstored = unstored[1:]
	}
	stored := false
	if earlier() {
		b.describe(q.incoming)
		q.settle(ack{})
		b.show(q.incoming, b.sink.Postpone(q.Event))
	} else {
		stored = b.handle(q)
	}
	if !stored && len(unstored) < maxUnstored {
		unstored = insertByTime(unstored, &queued{q.incoming, func(ack) {}, q.arrived})
	}
	if hadUnstored || !stored {
		b.unstored.put(thread, unstored, retryWindow)
	}
}

// handle reports whether the Sink stored the event.
func (b *inbox) handle(q *queued) bool {
	if q.Slash && !strings.EqualFold(q.command, b.p.opts.Command) {
		q.settle(ack{stored: true})
		b.show(q.incoming, chat.Answer{Text: b.sink.Printer(b.ctx, q.Ref.Chat).Text(msg.SlackOtherCommand.With(b.p.opts.Command, q.command))})
		return true
	}
	b.describe(q.incoming)
	answer, err := chat.HandleSafely(b.ctx, b.p.opts.Log, b.sink, q.Event)
	if err == nil && q.Kind == chat.Submitted && answer.Problem {
		q.settle(ack{stored: true, reply: formProblem(b.sink.Printer(b.ctx, q.Ref.Chat), answer.Text)})
		return true
	}
	q.settle(ack{stored: err == nil})
	b.show(q.incoming, answer)
	return err == nil
}

// describe adds what the payload does not say about the sender and the chat.
func (b *inbox) describe(in *incoming) {
	ctx, cancel := context.WithTimeout(b.ctx, lookupTimeout)
	defer cancel()
	if in.Slash {
		// A slash command can also be typed in two people's own conversation.
		in.Direct = b.p.isDirectWith(ctx, in.Sender.ID, in.Ref.Chat)
	} else if in.Direct {
		b.p.directs.put(in.Sender.ID, in.Ref.Chat, 24*time.Hour)
	}
	b.describeAbout(ctx, in)
	if in.Sender.Name != "" && in.team == b.self.TeamID {
		cancel() // the payload says enough, so do not wait for the profile
	}
	who := b.p.profile(ctx, bare(in.Sender.ID))
	in.Sender.Name = cmp.Or(who.name, in.Sender.Name)
	unplaced := in.shared && in.team == "" && who.team == ""
	in.Sender.External = unplaced || isOutsider(b.self, in.team, who)
}

var userMention = regexp.MustCompile(`@(slack:[UW][A-Z0-9]+)`)

// describeAbout names the person whom a command points at. Other messages are spared the look-up.
func (b *inbox) describeAbout(ctx context.Context, in *incoming) {
	if !in.MayBeCommand() {
		return
	}
	if mention := userMention.FindStringSubmatch(in.Text); mention != nil {
		in.About.ID = mention[1]
	} else if in.opener != "" && in.opener != b.self.UserID {
		in.About.ID = qualified(in.opener)
	}
	if in.About.ID != "" {
		// The sender's profile matters more, so it gets the same time.
		go b.p.profile(ctx, bare(in.Sender.ID))
		in.About.Name = b.p.profile(ctx, bare(in.About.ID)).name
	}
}

// show gives an answer in the background, once.
func (b *inbox) show(in *incoming, answer chat.Answer) {
	if len(answer.Text) == 0 && answer.Form == nil {
		return
	}
	key := digestID("answer", in.ID, answer.Text.String())
	if _, given := b.shown.get(key); given {
		return
	}
	b.shown.put(key, struct{}{}, retryWindow)
	snapshot := *in
	b.work.Go(func() {
		chat.Survive(b.p.opts.Log, func() {
			if err := b.p.answer(b.ctx, b.sink, snapshot, answer); err != nil {
				b.p.opts.Log.Warn("could not answer in Slack", "chat", snapshot.Ref.Chat, "error", err)
			}
		})
	})
}
