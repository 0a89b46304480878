package slack

import (
	"strings"
	"testing"
)

func TestALongThreadIsReadFromWhereItWasLeft(t *testing.T) {
	w := newWorld(t)
	thread := w.NewSession(w.Group(0))
	for range 2 * repliesPerPage {
		w.Chatter("dev", thread, "old")
	}
	heard := w.Say("dev", thread, "first request")
	w.Chatter("lead", thread, "new")
	ref := w.Say("dev", thread, "second request")

	got := must(w.p.EarlierSince(t.Context(), ref, messageID(bare(heard.Chat), heard.Message), 10))
	if pages := w.Calls("conversations.replies"); len(got) != 1 || got[0].Text != "new" || pages != 1 {
		t.Errorf("%d pages gave %+v", pages, got)
	}
	if got := must(w.p.EarlierSince(t.Context(), ref, "an event that is no message", 10)); len(got) != 10 {
		t.Errorf("with no place to go on from, %d messages were read", len(got))
	}
}

func TestAThreadPastTheLimitIsNotRead(t *testing.T) {
	w := newWorld(t)
	thread := w.NewSession(w.Group(0))
	for range 5001 {
		w.Chatter("dev", thread, "old")
	}
	_, err := w.p.Earlier(t.Context(), w.Say("dev", thread, "request"), 30)
	if err == nil || !strings.Contains(err.Error(), "over 5000 messages") {
		t.Errorf("got %v", err)
	}
}
