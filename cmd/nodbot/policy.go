package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/approvals/msg"
	"nodbot/approvals/policy"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/cmd/nodbot/config"
	"nodbot/commands"
	"nodbot/mcp"
	"nodbot/store"
)

type explainCommand struct {
	configFlag
	Tool      string
	Arguments string
	Role      string
	Chat      string
}

func (c explainCommand) Run() error {
	cfg, err := c.load()
	if err != nil {
		return err
	}
	var arguments *args.Value
	if c.Arguments != "" {
		parsed, err := args.Parse([]byte(c.Arguments))
		if err != nil {
			return misuseError{fmt.Errorf(`%w; put one JSON object in single quotes, as in '{"path": "notes.txt"}'`, err)}
		}
		arguments = &parsed
	}
	name := strings.Replace(strings.TrimSpace(c.Tool), ":", "_", 1)
	by, err := c.caller(cfg, name)
	if err != nil {
		return misuseError{err}
	}

	ctx, stop := untilStopped()
	defer stop()
	redactor := redact.New(cfg.Secrets...)
	note := func(text string) { fmt.Fprintln(os.Stderr, "Note:", oneLine(redactor.Text(text))) }
	backend, err := reachStore(ctx, cfg.Env)
	if err != nil {
		if backend = (noStore{}); !errors.Is(err, errNoData) {
			note("this goes by the config alone, and not by what was set in the chat: " + err.Error())
		}
	}
	defer backend.Close()
	in := inspect(cfg, slices.Clone(cfg.Servers), backend, redactor)
	defer in.pool.Close()
	tool, found := in.gate.Servers.Known().FindFor(by.Session.Client, name)
	if !found {
		if tool, err = seekTool(ctx, cfg, in.pool.Known(), name, redactor, note); err != nil {
			return misuseError{err}
		}
	}
	return in.store.View(ctx, func(tx *store.Tx) error {
		text := commands.Explain(cfg.Policy.Printer(tx.Now()), cfg.Policy, tool, by.Actor, in.gate.Explain(tx, by, tool, arguments))
		_, err := fmt.Println(rich.Reveal(redactor.Text(text.String())))
		return err
	})
}

// caller is whoever would ask for the tool: the client, if it is one of a client's own.
func (c explainCommand) caller(cfg *config.Config, tool string) (calls.Caller, error) {
	roles := cfg.RoleNames()
	typed := strings.TrimSpace(cmp.Or(c.Role, policy.Member.String()))
	i := slices.IndexFunc(roles, func(role string) bool { return strings.EqualFold(role, typed) })
	if i < 0 {
		return calls.Caller{}, fmt.Errorf("--role: there is no role %.40q; use one of: %s", typed, strings.Join(roles, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Policy.Clients)) {
		if client := cfg.Policy.Clients[name]; strings.HasPrefix(tool, name+"_") && len(serverOf(cfg, tool).Name) < len(name) {
			if c.Role != "" {
				client.Role = roles[i]
				cfg.Policy.Clients[name] = client
			}
			actor := policy.Actor{Name: policy.ClientPrefix + name, Role: client.Role}
			return calls.Caller{Actor: actor, Session: calls.Session{Client: name, Chat: client.Chat}}, nil
		}
	}
	chat := slices.IndexFunc(cfg.Policy.Chats, func(id string) bool { return strings.EqualFold(id, strings.TrimSpace(c.Chat)) })
	by := calls.Caller{Actor: anyoneWith(roles[i])}
	if chat >= 0 {
		by.Session.Chat = cfg.Policy.Chats[chat]
	} else if c.Chat != "" {
		return by, fmt.Errorf("--chat: the config has no chat %.60q; use one of: %s", c.Chat, strings.Join(cfg.Policy.Chats, ", "))
	}
	return by, nil
}

// serverOf is the server with the longest name that the tool's starts with, or the zero Server.
func serverOf(cfg *config.Config, tool string) (found mcp.Server) {
	for _, server := range cfg.Servers {
		if strings.HasPrefix(strings.ToLower(tool), strings.ToLower(server.Name)+"_") && len(server.Name) > len(found.Name) {
			found = server
		}
	}
	return found
}

// seekTool finds a tool that no remembered list has under that very name.
func seekTool(ctx context.Context, cfg *config.Config, known tools.Catalog, name string, redactor *redact.Redactor, note func(string)) (tools.Tool, error) {
	all := known.Tools
	if server := serverOf(cfg, name); server.Name != "" {
		if all = listTools(ctx, cfg, server, redactor, note).Tools; len(all) == 0 {
			return toolByName(server, name), nil
		}
	}

	var names, alike []string
	for _, tool := range all {
		if names = append(names, tool.Name); strings.EqualFold(tool.Name, name) || strings.EqualFold(tool.LocalName, name) {
			alike = append(alike, tool.Name)
		}
	}
	for _, tool := range all {
		if tool.Name == name || len(alike) == 1 && strings.EqualFold(tool.Name, name) {
			return tool, nil
		}
	}
	fix := "nodbot doctor lists them"
	if nearest := cmp.Or(msg.Or(alike).String(), policy.Nearest(name, names)); nearest != "" {
		fix = "did you mean " + oneLine(nearest) + "?"
	}
	return tools.Tool{}, fmt.Errorf("there is no tool %.60q; %s", name, fix)
}

// listTools asks a server for its tools. One that is disabled, or does not answer, has none.
func listTools(ctx context.Context, cfg *config.Config, server mcp.Server, redactor *redact.Redactor, note func(string)) tools.Catalog {
	if !server.Enabled {
		return tools.Catalog{}
	}
	// With no store, so that asking remembers nothing and spends no refresh token.
	in := inspect(cfg, []mcp.Server{server}, noStore{}, redactor)
	defer in.pool.Close()
	if err := in.pool.Reconnect(ctx, server.Name); err != nil {
		note("this goes by the tool's name alone, and its annotations may raise or lower its risk: " + err.Error())
	}
	return in.pool.Known()
}

func toolByName(server mcp.Server, name string) tools.Tool {
	return tools.Tool{Name: server.Name + name[len(server.Name):], Server: server.Name, LocalName: name[len(server.Name)+1:]}
}
