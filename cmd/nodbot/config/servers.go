package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"golang.org/x/net/http/httpguts"
	"mvdan.cc/sh/v3/shell"

	"nodbot/approvals/policy"
	"nodbot/mcp"
)

var (
	// keysOfKind are by the key that makes a server built-in, local or remote.
	keysOfKind = map[string][]string{
		"builtin": {"root", "read_only"},
		"command": {"args", "env"},
		"url":     {"headers", "mode", "oauth", "on_auth_error"},
	}
	serverKeys = []string{
		"enabled", "disabled", "builtin", "root", "read_only", "command", "args", "env", "cwd",
		"url", "serverUrl", "httpUrl", "type", "transportType", "headers", "mode", "oauth", "on_auth_error", "protocol_version",
		"roots", "exclude", "path_args", "must_confirm", "description_policy", "label", "preview",
		"connect_timeout", "start_timeout", "request_timeout", "heartbeat_interval", "idle_timeout", "concurrent_calls", "reconnect_max_retries",
	}
)

// foreignFix says what takes the place of another client's key, or is "" if that is not known.
func foreignFix(key string) string {
	switch strings.ToLower(separators.Replace(key)) {
	case "autoapprove", "alwaysallow", "trust":
		return "it skips no approval here: for that, write a rule with level: auto"
	case "includetools", "excludetools", "disabledtools", "tools":
		return "choose tools with rules under policy.tools"
	case "timeout":
		return "write request_timeout, with a unit"
	case "envfile":
		return "put the variables in .env and pass them under env"
	case "headershelper":
		return "use headers and on_auth_error"
	case "description", "transport", "auth", "name", "note":
		return "remove it"
	}
	return ""
}

// foreignKey warns of another client's key. One that looks like a slip for ours is left to fail.
func foreignKey(e entry) bool {
	fix := foreignFix(e.key)
	if fix == "" && (policy.Nearest(e.key, serverKeys) != "" || strings.ContainsAny(e.key, ":=")) {
		return false
	}
	e.value.warn("nodbot ignores this key; %s", cmp.Or(fix, "remove it"))
	return true
}

func (l *loader) readServers(n *node) {
	l.Policy.Servers = map[string]policy.Server{}
	for _, e := range n.named() {
		f := e.value.fieldsOr(foreignKey, serverKeys...)
		s := mcp.Defaults
		s.Name, s.Enabled = e.key, f["enabled"].flag(false)
		if f["disabled"].flag(false) && s.Enabled {
			s.Enabled = false
			f["disabled"].warn("%s is both enabled and disabled, so it stays off; remove one of the keys", s.Name)
		}
		l.dormant = !s.Enabled
		l.readConnection(&s, e, f)
		s.ConnectTimeout = f["connect_timeout"].duration(s.ConnectTimeout)
		s.StartTimeout = f["start_timeout"].duration(s.StartTimeout)
		s.RequestTimeout = f["request_timeout"].duration(s.RequestTimeout)
		s.HeartbeatInterval = f["heartbeat_interval"].duration(s.HeartbeatInterval)
		s.IdleTimeout = f["idle_timeout"].duration(s.IdleTimeout)
		s.ConcurrentCalls = f["concurrent_calls"].count(s.ConcurrentCalls, 1, 10_000)
		s.ReconnectMaxRetries = f["reconnect_max_retries"].count(s.ReconnectMaxRetries, 0, 10_000)
		s.ProtocolVersion = f["protocol_version"].choice(protocol.ValidProtocolVersions...)
		l.Servers, l.Policy.Servers[s.Name] = append(l.Servers, s), l.guard(s, f)
		l.dormant = false
	}
	for _, e := range n.pairs() {
		for i, c := range e.key {
			if _, clash := l.Policy.Servers[e.key[:i]]; clash && c == '_' {
				e.value.warn("a rule for %s_* also takes this server's tools; rename one of the two", e.key[:i])
			}
		}
	}
}

func (l *loader) readConnection(s *mcp.Server, e entry, f fields) {
	f["url"] = cmp.Or(f["url"], f["httpUrl"], f["serverUrl"])
	kinds := slices.DeleteFunc([]string{"builtin", "command", "url"}, func(key string) bool { return f[key].absent() })
	if len(kinds) != 1 {
		l.failAt(e.line, "the server %s needs exactly one of builtin, command and url; it has %d", s.Name, len(kinds))
		return
	}
	for kind, keys := range keysOfKind {
		for _, key := range keys {
			switch n := f[key]; {
			case kind == kinds[0] || n.absent() || n.kind != scalar && len(n.items)+len(n.entries) == 0:
			case key == "env" || key == "args":
				n.warn("this is only for a server with a command; remove it")
			default:
				n.fail("this is only for a server with %s; remove it, and limit tools with roots and policy.tools", kind)
			}
		}
	}
	s.Dir = cmp.Or(f["cwd"].path(), l.Dir)
	typeNode := cmp.Or(f["type"], f["transportType"])
	stated := typeNode.choice("stdio", "local", "http", "streamable-http", "remote", "sse", "ws", "websocket")
	if local := stated == "stdio" || stated == "local"; stated != "" && local == (kinds[0] == "url") {
		typeNode.fail("%s does not fit a server with %s; remove the type", stated, kinds[0])
	}
	switch kinds[0] {
	case "builtin":
		f["builtin"].choice("files")
		if f["root"].absent() {
			l.failAt(e.line, "the server %s needs the folder to serve; add root: ./workspace", s.Name)
		}
		s.Transport, s.Root, s.ReadOnly = mcp.BuiltIn, f["root"].path(), f["read_only"].flag(false)
		s.Hidden = []string{l.Path, filepath.Join(l.Dir, envFile), l.Env.DataDir}
		if l.Audit.File != "" {
			s.Hidden = append(s.Hidden, l.Audit.File)
		}
	case "command":
		l.readCommand(s, f)
	case "url":
		l.readRemote(s, f, stated)
		if s.Enabled && f["mode"].absent() {
			l.failAt(e.line, "the remote server %s is enabled and has no mode; add mode: trusted, or mode: debug to use it only where an owner turns a tool on", s.Name)
		}
	}
}

func (l *loader) readCommand(s *mcp.Server, f fields) {
	s.Transport, s.Command = mcp.Stdio, f["command"].word()
	if program, _, spaced := strings.Cut(s.Command, " "); spaced && !strings.Contains(program, "/") {
		f["command"].fail("this is the program alone; put the rest under args, as in command: npx, args: [-y, some-server]")
	}
	if strings.Contains(s.Command, "/") {
		s.Command = absolute(s.Command, l.Dir, l.getenv)
	}
	s.Args = each(f["args"], func(item *node) string { text, _ := item.expanded(); return text })
	l.secrets.considerArguments(s.Args)
	s.Env = f["env"].settings(func(name, _ string) error {
		if name == "" || strings.ContainsAny(name, "= ") {
			return errors.New("a variable is written NAME: value, with a space after the colon")
		}
		return nil
	})
}

func (l *loader) readRemote(s *mcp.Server, f fields, stated string) {
	s.URL, s.Headers = f["url"].url("https", "http", "wss", "ws"), f["headers"].headers()
	switch {
	case stated == "ws" || stated == "websocket" || stated == "" && strings.HasPrefix(strings.ToLower(s.URL), "ws"):
		s.Transport = mcp.WebSocket
	case strings.HasPrefix(strings.ToLower(s.URL), "ws"):
		f["url"].fail("a WebSocket URL does not fit type: %s; remove the type", stated)
	case stated == "sse":
		s.Transport = mcp.SSE
	case stated == "http" || stated == "streamable-http" || f["httpUrl"] != nil:
		s.Transport = mcp.HTTP
	default:
		s.Transport = mcp.HTTPOrSSE
	}
	if command := f["on_auth_error"]; command != nil && command.kind == list {
		s.OnAuthError = each(command, (*node).text)
	} else {
		s.OnAuthError = parse(command, nil, func(text string) ([]string, error) {
			words, err := shell.Fields(text, func(name string) string { value, _ := l.getenv(name); return value })
			if err != nil || len(words) == 0 {
				return nil, errors.New(`this is one command, run with no shell; for a pipeline write [sh, -c, "…"]`)
			}
			return words, nil
		})
	}
	l.secrets.considerArguments(s.OnAuthError)
	if !f["oauth"].absent() {
		oauth := f["oauth"].fields("client_id", "client_secret", "scopes")
		s.OAuth = &mcp.OAuth{ClientID: oauth["client_id"].text(), ClientSecret: oauth["client_secret"].text()}
		s.OAuth.Scopes = strings.Fields(oauth["scopes"].joined(" ").text())
		l.secrets.add(s.OAuth.ClientSecret)
	}
}

// settings reads names with values, of which some may be secret.
func (n *node) settings(check func(name, value string) error) map[string]string {
	var values map[string]string
	for _, e := range n.pairs() {
		value, _ := e.value.expanded()
		if err := check(e.key, value); err != nil {
			n.failAt(e.line, "%s: %v", n.name, err)
		}
		n.secrets.consider(e.key, value)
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

// guard reads what the policy needs to know of a server.
func (l *loader) guard(s mcp.Server, f fields) policy.Server {
	home, _ := l.getenv("HOME")
	g := policy.Server{
		Enabled:     s.Enabled,
		Builtin:     s.Transport == mcp.BuiltIn,
		Remote:      s.Transport.Remote(),
		Debug:       f["mode"].choice("debug", "trusted") == "debug",
		Label:       f["label"].text(),
		Identity:    s.Identity(),
		Base:        s.Dir,
		Home:        cmp.Or(s.Env["HOME"], home),
		Roots:       each(f["roots"], (*node).path),
		PathArgs:    each(f["path_args"], (*node).word),
		MustConfirm: each(f["must_confirm"], (*node).pattern),
		Brief:       f["description_policy"].choice("full", "brief") == "brief",
		Previews:    f["preview"].previews(),
		Exclude: each(f["exclude"], func(item *node) string {
			return parse(item, "", func(pattern string) (string, error) {
				if pattern == "" || strings.HasPrefix(pattern, "!") {
					return "", errors.New(`this takes globs of what to bar, such as "**/.env", with no exceptions by "!"`)
				}
				_, err := policy.Glob(pattern)
				return pattern, err
			})
		}),
	}
	if f["roots"] != nil && len(g.Roots) == 0 {
		f["roots"].fail("with none, every path would be allowed; list a folder, or remove the key")
	}
	if len(g.Roots) > 0 {
		g.Base = g.Roots[0]
	}
	if s.Transport == mcp.BuiltIn {
		g.Base, g.Previews = s.Root, builtInPreviews()
		if len(g.Roots) == 0 {
			g.Roots = []string{s.Root}
		}
		if !f["preview"].absent() {
			f["preview"].warn("the built-in server has its own previews; remove this key")
		}
	}
	return g
}
