package commands

import (
	"context"
	"strings"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
)

// The gate announces a pause and its end itself, in every chat.
func (in *invocation) pause() (Reply, error) { return Reply{}, in.Gate.Permissions.Pause(in.tx, in.by) }
func (in *invocation) resume() (Reply, error) {
	return Reply{}, in.Gate.Permissions.Resume(in.tx, in.by)
}

func (in *invocation) reload(ctx context.Context) (step, error) {
	warnings, err := in.Host.Reload(ctx, in.by.Name)
	return func(in *invocation) (Reply, error) {
		if err != nil {
			return Reply{Problem: true, Message: msg.ConfigNotReloaded, Text: rich.Text{rich.Pre("", rich.Abridge(err.Error(), 2500))}}, nil
		}
		var text rich.Text
		for _, warning := range warnings[:min(len(warnings), mostLines)] {
			text = append(text, rich.Bullet(rich.Plain(warning)))
		}
		if more := len(warnings) - mostLines; more > 0 {
			text = append(text, in.printer.Line(msg.MoreWarningsInLog.With(more)))
		}
		return Reply{Message: msg.ConfigReloaded, Text: text}, nil
	}, nil
}

func (in *invocation) reconnect(ctx context.Context) (step, error) {
	server, err := in.findServer(in.target)
	if err != nil {
		return nil, err
	}
	if err := in.Gate.Servers.Reconnect(ctx, server); err != nil {
		return nil, msg.NotReconnected.With(msg.Of(err))
	}
	return func(in *invocation) (Reply, error) { return in.say(msg.Reconnected.With(server)) }, nil
}

func (in *invocation) accept() (Reply, error) {
	server, err := in.findServer(in.target)
	if err != nil {
		return Reply{}, err
	}
	_, err = in.Gate.RequestAccept(in.tx, in.by, server)
	return Reply{}, err
}

func (in *invocation) servers() (Reply, error) {
	statuses, problems := in.Gate.Servers.Status(), in.Gate.Servers.Known().Problems
	if len(statuses) == 0 {
		return Reply{Message: msg.NoServers, Quiet: true}, nil
	}
	text := in.printer.Text(msg.ServersHeading)
	for _, s := range statuses {
		facts := commas(msg.Word(s.State), msg.Text(s.Transport), when(s.Tools > 0, msg.Tools.With(s.Tools)),
			when(s.State == tools.ServerConnected && s.Protocol != "", msg.ServerProtocol.With(s.Protocol)),
			when(s.Running+s.Queued > 0, msg.ServerLoad.With(msg.Calls.With(s.Running), msg.Calls.With(s.Queued))))
		text = append(text, in.bullet(msg.NamedRow.With(s.Name, facts)))
		if s.LastError != "" {
			text = append(text, in.printer.Line(msg.ServerLastError.With(s.LastError)))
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
		in.printer.Line(msg.ConsoleLinkFor.With(in.by.String())),
		rich.Line(rich.Span{Text: link, URL: link}),
	}}, nil
}
