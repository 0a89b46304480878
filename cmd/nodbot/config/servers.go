package config

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	protocol "github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals/effects/judge"
	"nodbot/approvals/policy"
	"nodbot/approvals/policy/match"
	"nodbot/mcp"
)

// server is one entry of mcpServers: how to connect to it, and what the policy needs to know of it.
type server struct {
	mcp.Server
	guard      policy.Server
	loader     *loader
	statedType string
}

func (l *loader) newServer(name string) *server {
	s := &server{Server: mcp.Defaults, loader: l}
	s.Name = name
	return s
}

// keys are those that every kind of server has.
func (s *server) keys() table {
	g, d := &s.guard, mcp.Defaults
	transport := oneOfWords("stdio", "local", "http", "streamable-http", "streamableHttp", "streamable_http", "remote", "sse", "ws", "websocket")
	return table{
		{"enabled", value{shape: flagShape}, "Only an enabled server is ever started."}, // read first, by readEnabled
		{"disabled", value{shape: flagShape}, "Keeps the server off, whatever enabled says."},
		{"type", as(transport, &s.statedType, func(n *node) string {
			return n.choice("stdio", "local", "http", "streamable-http", "remote", "sse", "ws", "websocket")
		}), "The transport. By default it follows from command or url."},
		{"transportType", value{shape: transport}, "Another client's name for type."},
		{"serverUrl", value{shape: textShape}, "Another client's name for url."},
		{"httpUrl", value{shape: textShape}, "Another client's name for url, with type: http."},
		{"cwd", asText(&s.Dir, (*node).path), "The folder that it runs in. By default the config's."},
		{"protocol_version", asWord(&s.ProtocolVersion, protocol.ValidProtocolVersions...), "Speak only this revision of MCP."},
		{"sandbox", s.asSandbox(), "Holds a command or the shell to named folders and no network. false lifts all confinement."},
		{"per_session", asFlag(&s.PerSession, false), "A process or connection of its own for each conversation."},
		{"roots", asList(&g.Roots, (*node).path), "Folders that every path argument must be in."},
		{"exclude", asList(&g.Exclude, (*node).exclusion), "Globs of paths that are refused."},
		{"path_args", asList(&g.PathArgs, (*node).word), "More arguments that hold paths."},
		{"must_confirm", asList(&g.MustConfirm, (*node).pattern), "Tools that always get a card."},
		{"description_policy", asEither(&g.Brief, "full", "brief"), "How much of each tool's description the model is shown."},
		{"label", asText(&g.Label, (*node).text), "Shown on cards, such as PROD."},
		{"preview", asPreviews(&g.Previews), "How a card learns what a call would do."},
		{"inspect", asInspect(&g.Inspect), "By tool: the argument that holds a shell command or SQL, to be judged by what it does."},
		{"undo", asInverses(&g.Inverses), "Which call reverses a call of each tool."},
		{"connect_timeout", asDuration(&s.ConnectTimeout, d.ConnectTimeout), "How long connecting may take."},
		{"start_timeout", asDuration(&s.StartTimeout, d.StartTimeout), "How long a program may take to start."},
		{"request_timeout", asDuration(&s.RequestTimeout, d.RequestTimeout), "How long a call may run."},
		{"heartbeat_interval", asDuration(&s.HeartbeatInterval, d.HeartbeatInterval), "How often the connection is checked."},
		{"idle_timeout", asDuration(&s.IdleTimeout, d.IdleTimeout), "How long an unused connection is kept."},
		{"concurrent_calls", asCount(&s.ConcurrentCalls, d.ConcurrentCalls, 1, 10_000), "How many calls may run at once."},
		{"reconnect_max_retries", asCount(&s.ReconnectMaxRetries, d.ReconnectMaxRetries, 0, 10_000), "How often a lost connection is tried again."},
	}
}

// kinds are the keys of a built-in, a local and a remote server. The first of each makes it so.
func (s *server) kinds() []table { return []table{s.builtInKeys(), s.commandKeys(), s.remoteKeys()} }

func (s *server) allKeys() table { return slices.Concat(append(s.kinds(), s.keys())...) }

// foreignFix says what takes the place of another client's key, or is "" if that is not known.
func foreignFix(key string) string {
	switch strings.ToLower(separators.Replace(key)) {
	case "autoapprove", "alwaysallow", "trust":
		return "it skips no approval here: for that, write a rule with level: auto"
	case "includetools", "excludetools", "disabledtools", "tools":
		return "choose tools with rules under policy.tools"
	case "timeout":
		return "write request_timeout, with a unit"
	case "startuptimeoutsec", "startuptimeoutms":
		return "write start_timeout, with a unit"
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
func foreignKey(e entry, ours []string) bool {
	fix := foreignFix(e.key)
	if fix == "" && (policy.Nearest(e.key, ours) != "" || strings.ContainsAny(e.key, ":=")) {
		return false
	}
	e.value.warn("nodbot ignores this key; %s", cmp.Or(fix, "remove it"))
	return true
}

func (l *loader) readServers(n *node) {
	for _, e := range n.named() {
		s := l.newServer(e.key)
		s.read(e)
		l.Servers, l.Policy.Servers[s.Name] = append(l.Servers, s.Server), s.guard
	}
	for _, e := range n.pairs() {
		for i, c := range e.key {
			if _, clash := l.Policy.Servers[e.key[:i]]; clash && c == '_' {
				e.value.warn("a rule for %s_* also takes this server's tools; rename one of the two", e.key[:i])
			}
		}
	}
}

func (s *server) read(e entry) {
	l, g, names := s.loader, &s.guard, s.allKeys().names()
	f := e.value.fields(names, func(e entry) bool { return foreignKey(e, names) })
	f["url"], f["type"] = cmp.Or(f["url"], f["httpUrl"], f["serverUrl"]), cmp.Or(f["type"], f["transportType"])
	s.readEnabled(f)
	l.dormant = !s.Enabled
	s.keys().set(f)
	s.Dir = cmp.Or(s.Dir, l.Dir)
	s.readConnection(e.line, f)
	s.confine(f)
	l.dormant = false

	home, _ := l.getenv("HOME")
	g.Enabled, g.Builtin, g.Remote = s.Enabled, s.Transport == mcp.BuiltIn && !s.Shell, s.Transport.Remote()
	g.Identity, g.Base, g.Home = s.Identity(), s.Dir, cmp.Or(s.Env["HOME"], home)
	switch {
	case len(g.Roots) > 0:
		g.Base, g.Project = g.Roots[0], g.Roots[0]
	case f["roots"] != nil:
		f["roots"].fail("with none, every path would be allowed; list a folder, or remove the key")
	}
	g.Served = slices.DeleteFunc(s.startFolders(), func(folder string) bool { return folder == g.Base })
	if s.Shell {
		g.Base, g.Project, g.Inspect = s.Root, s.Root, map[string]judge.Tool{"run": judge.ShellTool("command")}
	}
	if f["preview"].says("server-filesystem") {
		own := g.Inspect
		g.Inspect = judge.FilesystemTools()
		maps.Copy(g.Inspect, own)
	}
	if g.Builtin {
		g.Base, g.Project, g.Previews = s.Root, s.Root, builtInPreviews()
		if len(g.Roots) == 0 {
			g.Roots = []string{s.Root}
		}
		if g.Inverses = nil; !f["undo"].absent() {
			f["undo"].warn("the built-in server undoes its own changes; remove this key")
		}
		if !f["preview"].absent() {
			f["preview"].warn("the built-in server has its own previews; remove this key")
		}
	}
}

// startFolders are those in the server's arguments, any of which it may take relative paths from.
func (s *server) startFolders() []string {
	folders, known := servedFolders(append([]string{s.Command}, s.Args...), s.Dir)
	if known {
		return folders
	}
	for _, word := range s.Args {
		if strings.HasPrefix(word, "-") {
			_, word, _ = strings.Cut(word, "=")
		}
		folder := beneath(s.Dir, word)
		info, err := os.Stat(folder)
		// One that is spelled as a path may be made later.
		if word != "" && (err == nil && info.IsDir() || err != nil && strings.ContainsAny(word[:1], "/.~")) {
			folders = append(folders, folder)
		}
	}
	return folders
}

func (s *server) readEnabled(f fields) {
	s.Enabled = parse(f["enabled"].shownInChanges(), false, parseFlag)
	if parse(f["disabled"].shownInChanges(), false, parseFlag) && s.Enabled {
		s.Enabled = false
		f["disabled"].warn("%s is both enabled and disabled, so it stays off; remove one of the keys", s.Name)
	}
}

func (n *node) exclusion() string {
	return parse(n, "", func(pattern string) (string, error) {
		if pattern == "" || strings.HasPrefix(pattern, "!") {
			return "", errors.New(`this takes globs of what to bar, such as "**/.env", with no exceptions by "!"`)
		}
		_, err := match.Glob(pattern)
		return pattern, err
	})
}
