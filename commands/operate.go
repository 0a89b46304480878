package commands

import (
	"context"
	"strings"

	"nodbot/approvals"
	"nodbot/approvals/policy"
	"nodbot/bot/chat"
)

// The gate announces a pause and its end itself, in every chat.
func (in *invocation) pause() (Reply, error)  { return Reply{}, in.Gate.Pause(in.tx, in.by) }
func (in *invocation) resume() (Reply, error) { return Reply{}, in.Gate.Resume(in.tx, in.by) }

func (in *invocation) reload(ctx context.Context) error {
	warnings, err := in.Host.Reload(ctx, in.by.Name)
	if err != nil {
		in.prepared = Reply{Problem: true, Text: chat.Text{
			chat.Line(chat.Plain("The config was not reloaded, so the old one stays:")), chat.Pre("", chat.Abridge(err.Error(), 2500)),
		}}
		return nil
	}
	in.prepared.Text = chat.Sayf("Reloaded the config. Waiting calls are checked against it.")
	for _, warning := range warnings[:min(len(warnings), mostNames)] {
		in.prepared.Text = append(in.prepared.Text, chat.Bullet(chat.Plain(warning)))
	}
	if more := len(warnings) - mostNames; more > 0 {
		in.prepared.Text = append(in.prepared.Text, chat.Line(chat.Plainf("My log has %s.", policy.Count(more, "more warning"))))
	}
	return nil
}

func (in *invocation) reconnect(ctx context.Context) error {
	server, err := in.findServer()
	if err != nil {
		return err
	}
	if err := in.Gate.Reconnect(ctx, server); err != nil {
		return problem("I could not reconnect: %v", err)
	}
	in.prepared.Text = chat.Text{chat.Line(chat.Code(server), chat.Plain(" is connected."))}
	return nil
}

func (in *invocation) accept() (Reply, error) {
	server, err := in.findServer()
	if err != nil {
		return Reply{}, err
	}
	_, err = in.Gate.RequestAccept(in.tx, in.by, server)
	return Reply{}, err
}

func (in *invocation) servers() (Reply, error) {
	statuses, problems := in.Gate.Servers(), in.Gate.Known().Problems
	if len(statuses) == 0 {
		return Reply{Text: chat.Sayf("No server is configured. An owner can add one under mcpServers in the config."), Quiet: true}, nil
	}
	text := chat.Text{chat.Line(chat.Bold("Servers"))}
	for _, s := range statuses {
		facts := []string{string(s.State), s.Transport}
		if s.Tools > 0 {
			facts = append(facts, policy.Count(s.Tools, "tool"))
		}
		if s.State == approvals.ServerConnected && s.Protocol != "" {
			facts = append(facts, "protocol "+s.Protocol)
		}
		if s.Running+s.Queued > 0 {
			facts = append(facts, policy.Count(s.Running, "call")+" running", policy.Count(s.Queued, "call")+" queued")
		}
		text = append(text, chat.Bullet(chat.Code(s.Name), chat.Plain(": "+strings.Join(facts, ", "))))
		if s.LastError != "" {
			text = append(text, chat.Line(chat.Plain("Last error: "+s.LastError)))
		} else if problems[s.Name] != "" {
			text = append(text, chat.Line(chat.Plain(problems[s.Name])))
		}
		if stderr := []rune(strings.TrimSpace(s.Stderr)); len(stderr) > 0 {
			text = append(text, chat.Pre("", string(stderr[max(0, len(stderr)-400):])))
		}
	}
	return Reply{Text: text, Quiet: true}, nil
}

func (in *invocation) console() (Reply, error) {
	link, err := in.Host.ConsoleLink(in.tx, in.by)
	if err != nil {
		return Reply{}, err
	}
	return Reply{Secret: true, Text: chat.Text{
		chat.Line(chat.Plainf("This link signs you in to the console as %s. It works once, and only for a few minutes; do not pass it on.", in.by.Actor)),
		chat.Line(chat.Span{Text: link, URL: link}),
	}}, nil
}
