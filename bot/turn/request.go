package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/store"
)

// What the model is shown of the things that a request points at.
const (
	mostQuotes      = 30
	mostAttachments = 5
	maxDownload     = 1 << 20 // bytes
	maxShownChars   = 12000   // of a thread, and of each file
	maxRecalled     = 300     // characters of an answer that the history holds too
	gatherTime      = 30 * time.Second
)

// request is a turn's user message: the words, with what they point at fenced
// as data. It also names the source of that data, which is untrusted.
func (r *Runner) request(ctx context.Context, t Turn, heard string, history []agent.Message, known []background) (text, untrusted string) {
	ctx, cancel := context.WithTimeout(ctx, gatherTime)
	defer cancel()
	var parts []string
	fence := func(source, body string) {
		parts, untrusted = append(parts, agent.Untrusted(source, rich.Abridge(r.Redactor.ForModel(body, ""), maxShownChars))), source
	}
	if untrusted = t.Untrusted; t.Input != "" {
		fence("the data sent with this run", t.Input)
	}
	for _, b := range known {
		fence(b.source, b.text)
	}

	source := "earlier messages in the thread"
	quotes, err := r.unheard(ctx, t.Event, heard, len(history) == 0)
	if err != nil {
		r.Log.Warn("a thread could not be read, so the model sees only the request", "chat", t.Event.Ref.Chat, "error", err)
		parts = append(parts, "[The earlier messages in this thread could not be read. Say so if the request depends on them.]")
	}
	// Replying is how people talk to the bot, so that alone must not make a conversation untrusted.
	switch q := t.Event.Quote; {
	case q == nil:
	case q.FromBot && len(q.Attachments) == 0 && fromAnAnswer(q.Text, history):
		parts = append(parts, fmt.Sprintf("[This is about your earlier words: %q]", rich.OneLine(q.Text, maxRecalled)))
	case q.FromBot && strings.HasPrefix(q.Text, failureMark):
		parts = append(parts, "[This is about a request that failed.]")
	default:
		quotes, source = append(quotes, *q), "a quoted message"
	}
	attachments := slices.Clone(t.Event.Attachments)
	var lines []string
	for _, q := range quotes {
		lines, attachments = append(lines, q.Author+": "+q.Text), append(attachments, q.Attachments...)
	}
	if len(lines) > 0 {
		fence(source, strings.Join(lines, "\n"))
	}

	for i, a := range attachments {
		name := rich.OneLine(a.Name, 80)
		if i == mostAttachments {
			parts = append(parts, fmt.Sprintf("[Attached, but not read: %s. Say so.]", policy.Count(len(attachments)-i, "more file")))
			break
		}
		if content, err := r.readText(ctx, t.Session.Chat, a); err != nil {
			parts = append(parts, fmt.Sprintf("[The file %q (%s) is attached, but you cannot read it: %v. Say so.]", name, rich.OneLine(a.MIME, 60), err))
		} else {
			fence("the attached file "+name, content)
		}
	}
	return strings.Join(append(parts, t.Requester.String()+": "+t.Event.Text), "\n\n"), untrusted
}

// fromAnAnswer reports whether one of the model's messages has all the words of text, in their order.
// Only letters count, since the chat shows Markdown rendered.
func fromAnAnswer(text string, history []agent.Message) bool {
	notLetter := func(r rune) bool { return !unicode.IsLetter(r) }
	quoted := strings.FieldsFunc(text, notLetter)
	return slices.ContainsFunc(history, func(m agent.Message) bool {
		if m.Role != agent.Assistant {
			return false
		}
		left := quoted
		for word := range strings.FieldsFuncSeq(m.Text, notLetter) {
			if len(left) > 0 && left[0] == word {
				left = left[1:]
			}
		}
		return len(left) == 0
	})
}

// unheard returns the thread's messages that were not for the bot, since it last looked.
// Of the bot's own it returns only the one that the thread hangs on, and only to a model that is new to it.
func (r *Runner) unheard(ctx context.Context, e chat.Event, heard string, isNew bool) ([]chat.Quote, error) {
	if e.Ref.Thread == "" || e.Ref.Thread == e.Ref.Message || e.ID == "" {
		return nil, nil
	}
	platform, err := r.Outbox.Platform(e.Ref.Chat)
	if err != nil {
		return nil, err
	}
	var quotes []chat.Quote
	if skimmer, can := platform.(chat.Skimmer); can {
		quotes, err = skimmer.EarlierSince(ctx, e.Ref, heard, mostQuotes)
	} else {
		quotes, err = platform.Earlier(ctx, e.Ref, mostQuotes)
	}
	if err != nil {
		return nil, err
	}
	quotes = quotes[slices.IndexFunc(quotes, func(q chat.Quote) bool { return heard != "" && q.Event == heard })+1:]
	if isNew && heard == "" && e.ReplyTo == e.Ref.Thread && len(quotes) > 0 {
		quotes[0].FromBot = false
	}
	for i, q := range quotes {
		if _, listed := r.Gate.Policy().Person(q.Outsider); q.Outsider != "" && !listed {
			quotes[i] = chat.Quote{Event: q.Event, Author: "someone of another organisation", Text: "[Not shown to you. If it matters, ask for it to be forwarded.]"}
		}
	}
	err = r.Store.View(ctx, func(tx *store.Tx) error {
		quotes = slices.DeleteFunc(quotes, func(q chat.Quote) bool {
			return r.Handled(tx, q.Event) || q.FromBot
		})
		return nil
	})
	return quotes, err
}

var errNotText = errors.New("it is not text")

func (r *Runner) readText(ctx context.Context, chatID string, a chat.Attachment) (string, error) {
	// Apps go by a file's name, and so take TypeScript for a video.
	maybeText := a.MIME == "video/mp2t" || strings.HasSuffix(a.MIME, "+xml")
	if kind, _, _ := strings.Cut(a.MIME, "/"); !maybeText && (kind == "image" || kind == "audio" || kind == "video") {
		return "", errNotText
	}
	data, err := r.Outbox.Download(ctx, chatID, a, maxDownload)
	if errors.Is(err, chat.ErrTooLarge) {
		return "", errors.New("it is over 1 MiB")
	} else if err != nil {
		return "", errors.New(r.Redactor.Text(err.Error()))
	}
	return decodeText(data)
}

// decodeText lets a few bytes be wrong, as in a log that was cut or a table saved in Latin-1.
func decodeText(data []byte) (string, error) {
	text, _, err := transform.String(utf.BOMOverride(utf.UTF8.NewDecoder()), string(data))
	if err != nil || strings.ContainsRune(text, 0) || 10*strings.Count(text, "\ufffd") > len(data) {
		return "", errNotText
	}
	return text, nil
}
