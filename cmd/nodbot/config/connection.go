package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
	"mvdan.cc/sh/v3/shell"

	"nodbot/mcp"
)

var settingsShape = mapOf(typed("string", "number", "boolean", "null"))

func (s *server) builtInKeys() table {
	return table{
		{"builtin", asEither(&s.Shell, "files", "shell"), "A built-in server."},
		{"root", asText(&s.Root, (*node).path), "The folder that it serves, or where commands start and may write."},
		{"read_only", asFlag(&s.ReadOnly, false), "Offer only the tools that read."},
	}
}

func (s *server) commandKeys() table {
	return table{
		{"command", asText(&s.Command, (*node).program), "A program on stdio, without its arguments."},
		{"args", asList(&s.Args, func(n *node) string { text, _ := n.expanded(); return text }), "The program's arguments."},
		{"env", as(settingsShape, &s.Env, (*node).variables), "The program's variables."},
	}
}

func (s *server) remoteKeys() table {
	var oauth mcp.OAuth
	oauthKeys := table{
		{"client_id", asText(&oauth.ClientID, (*node).text), "If the server does not register clients itself."},
		{"client_secret", asText(&oauth.ClientSecret, (*node).secret), "If that client has one."},
		{"scopes", as(textsShape, &oauth.Scopes, func(n *node) []string { return strings.Fields(n.joined(" ").text()) }), "What to ask for."},
	}
	return table{
		{"url", asText(&s.URL, func(n *node) string { return n.url("https", "http", "wss", "ws") }), "A remote server."},
		{"headers", as(settingsShape, &s.Headers, (*node).headers), "Sent with each request."},
		{"mode", asEither(&s.guard.Debug, "trusted", "debug"), "Required of an enabled remote server. debug: never auto, and only where an owner turns a tool on."},
		{"oauth", value{oauthKeys.shape(), func(n *node) {
			if oauthKeys.read(n); !n.absent() {
				s.OAuth = &oauth
			}
		}}, "For nodbot login."},
		{"on_auth_error", as(textsShape, &s.OnAuthError, (*node).commandLine), "A command that prints a new token."},
	}
}

func (s *server) readConnection(line int, f fields) {
	l, kinds := s.loader, s.kinds()
	given := slices.DeleteFunc(slices.Clone(kinds), func(keys table) bool { return f[keys[0].name].absent() })
	if len(given) != 1 {
		l.failAt(line, "the server %s needs exactly one of builtin, command and url; it has %d", s.Name, len(given))
		return
	}
	kind := given[0][0].name
	for _, keys := range kinds {
		for _, k := range keys {
			switch n := f[k.name]; {
			case keys[0].name == kind || n.absent() || n.kind != scalar && len(n.items)+len(n.entries) == 0:
			case k.name == "env" || k.name == "args":
				n.warn("this is only for a server with a command; remove it")
			default:
				n.fail("this is only for a server with %s; remove it, and limit tools with roots and policy.tools", keys[0].name)
			}
		}
	}
	if local := s.statedType == "stdio" || s.statedType == "local"; s.statedType != "" && local == (kind == "url") {
		f["type"].fail("%s does not fit a server with %s; remove the type", s.statedType, kind)
	}
	given[0].set(f)
	l.secrets.FindInArguments(s.Args)
	l.secrets.FindInArguments(s.OnAuthError)
	switch kind {
	case "builtin":
		if f["root"].absent() {
			l.failAt(line, "the server %s needs the folder to serve; add root: ./workspace", s.Name)
		}
		if s.Transport = mcp.BuiltIn; s.Shell && s.ReadOnly {
			f["read_only"].fail("this is only for builtin: files; for a shell write a rule with only: [read], and turn the rest off")
		}
	case "command":
		s.Transport = mcp.Stdio
	case "url":
		s.Transport = s.remoteTransport(f)
		if s.Enabled && f["mode"].absent() {
			l.failAt(line, "the remote server %s is enabled and has no mode; add mode: trusted, or mode: debug to use it only where an owner turns a tool on", s.Name)
		}
	}
}

func (s *server) remoteTransport(f fields) mcp.Transport {
	switch stated, socket := s.statedType, strings.HasPrefix(strings.ToLower(s.URL), "ws"); {
	case stated == "ws" || stated == "websocket" || stated == "" && socket:
		return mcp.WebSocket
	case socket:
		f["url"].fail("a WebSocket URL does not fit type: %s; remove the type", stated)
	case stated == "sse":
		return mcp.SSE
	case stated == "http" || stated == "streamable-http" || f["httpUrl"] != nil:
		return mcp.HTTP
	}
	return mcp.HTTPOrSSE
}

func (n *node) program() string {
	command := n.word()
	if program, _, spaced := strings.Cut(command, " "); spaced && !strings.Contains(program, "/") {
		n.fail("this is the program alone; put the rest under args, as in command: npx, args: [-y, some-server]")
	}
	if strings.Contains(command, "/") {
		return absolute(command, n.Dir, n.getenv)
	}
	return command
}

func (n *node) commandLine() []string {
	if n.kind == list {
		return each(n, (*node).text)
	}
	return parse(n, nil, func(text string) ([]string, error) {
		words, err := shell.Fields(text, func(name string) string { value, _ := n.getenv(name); return value })
		if err != nil || len(words) == 0 {
			return nil, errors.New(`this is one command, run with no shell; for a pipeline write [sh, -c, "…"]`)
		}
		return words, nil
	})
}

func (n *node) variables() map[string]string {
	return n.settings(func(name, _ string) error {
		if name == "" || strings.ContainsAny(name, "= ") {
			return errors.New("a variable is written NAME: value, with a space after the colon")
		}
		return nil
	})
}

// settings reads names with values, of which some may be secret.
func (n *node) settings(check func(name, value string) error) map[string]string {
	var values map[string]string
	for _, e := range n.pairs() {
		value, _ := e.value.expanded()
		if err := check(e.key, value); err != nil {
			n.failAt(e.line, "%s: %v", n.name, err)
		}
		n.secrets.Find(e.key, value)
		if values == nil {
			values = map[string]string{}
		}
		values[e.key] = value
	}
	return values
}

func (n *node) headers() map[string]string {
	seen := map[string]bool{}
	return n.settings(func(name, value string) error {
		lower := strings.ToLower(name)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return errors.New("a header is written Name: value, with a space after the colon and none in the name")
		case !httpguts.ValidHeaderFieldValue(value):
			return fmt.Errorf("the value of %s has a line break or a control character; remove it", name)
		case strings.TrimPrefix(lower, "x-") == "idempotency-key":
			return fmt.Errorf("%s lets the HTTP client send a request again, so a call could run twice; remove it", name)
		case seen[lower]:
			return fmt.Errorf("%s is given twice; keep one", name)
		}
		seen[lower] = true
		return nil
	})
}
