package commands

import (
	"context"
	"strings"

	"nodbot/approvals/policy"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
)

// The gate announces a pause and its end itself, in every chat.
func (in *invocation) pause() (Reply, error) { return Reply{}, in.Gate.Permissions.Pause(in.tx, in.by) }
func (in *invocation) resume() (Reply, error) {
	return Reply{}, in.Gate.Permissions.Resume(in.tx, in.by)
}

func (in *invocation) reload(ctx context.Context) error {
	warnings, err := in.Host.Reload(ctx, in.by.Name)
	if err != nil {
		in.prepared = Reply{Problem: true, Text: rich.Text{
			rich.Line(rich.Plain("The config was not reloaded, so the old one stays:")), rich.Pre("", rich.Abridge(err.Error(), 2500)),
		}}
		return nil
	}
	in.prepared.Text = rich.Sayf("Reloaded the config. Waiting calls are checked against it.")
	for _, warning := range warnings[:min(len(warnings), mostNames)] {
		in.prepared.Text = append(in.prepared.Text, rich.Bullet(rich.Plain(warning)))
	}
	if more := len(warnings) - mostNames; more > 0 {
		in.prepared.Text = append(in.prepared.Text, rich.Line(rich.Plainf("My log has %s.", policy.Count(more, "more warning"))))
	}
	return nil
}

func (in *invocation) reconnect(ctx context.Context) error {
	server, err := in.findServer()
	if err != nil {
		return err
	}
	if err := in.Gate.Servers.Reconnect(ctx, server); err != nil {
		return problem("I could not reconnect: %v", err)
	}
	in.prepared.Text = rich.Text{rich.Line(rich.Code(server), rich.Plain(" is connected."))}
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
	statuses, problems := in.Gate.Servers.Status(), in.Gate.Servers.Known().Problems
	if len(statuses) == 0 {
		return Reply{Text: rich.Sayf("No server is configured. An owner can add one under mcpServers in the config."), Quiet: true}, nil
	}
	text := rich.Text{rich.Line(rich.Bold("Servers"))}
	for _, s := range statuses {
		facts := []string{string(s.State), s.Transport}
		if s.Tools > 0 {
			facts = append(facts, policy.Count(s.Tools, "tool"))
		}
		if s.State == tools.ServerConnected && s.Protocol != "" {
			facts = append(facts, "protocol "+s.Protocol)
		}
		if s.Running+s.Queued > 0 {
			facts = append(facts, policy.Count(s.Running, "call")+" running", policy.Count(s.Queued, "call")+" queued")
		}
		text = append(text, rich.Bullet(rich.Code(s.Name), rich.Plain(": "+strings.Join(facts, ", "))))
		if s.LastError != "" {
			text = append(text, rich.Line(rich.Plain("Last error: "+s.LastError)))
		} else if problems[s.Name] != "" {
			text = append(text, rich.Line(rich.Plain(problems[s.Name])))
		}
		if stderr := []rune(strings.TrimSpace(s.Stderr)); len(stderr) > 0 {
			text = append(text, rich.Pre("", string(stderr[max(0, len(stderr)-400):])))
		}
	}
	return Reply{Text: text, Quiet: true}, nil
}

func (in *invocation) console() (Reply, error) {
	link, err := in.Host.ConsoleLink(in.tx, in.by)
	if err != nil {
		return Reply{}, err
	}
	return Reply{Secret: true, Text: rich.Text{
		rich.Line(rich.Plainf("This link signs you in to the console as %s. It works once, and only for a few minutes; do not pass it on.", in.by.Actor)),
		rich.Line(rich.Span{Text: link, URL: link}),
	}}, nil
}
