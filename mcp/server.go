package mcp

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Transport is the way to a server.
type Transport string

// The transports.
const (
	BuiltIn   Transport = "built-in" // the files server or the shell, inside this process
	Stdio     Transport = "stdio"
	HTTP      Transport = "http" // Streamable HTTP
	SSE       Transport = "sse"
	WebSocket Transport = "ws"
	// HTTPOrSSE is for a URL with no stated type: Streamable HTTP is tried first, then SSE.
	HTTPOrSSE Transport = "http-or-sse"
)

// Remote reports whether the transport reaches a server by URL.
func (t Transport) Remote() bool { return t != BuiltIn && t != Stdio }

// Server is one server's connection settings. Start from a copy of Defaults.
type Server struct {
	Name      string
	Enabled   bool
	Transport Transport

	// Stdio.
	Command string
	Args    []string
	Env     map[string]string
	Dir     string // also where OnAuthError runs

	// Remote.
	URL     string
	Headers map[string]string
	// OnAuthError is a command and its arguments. After a 401 it prints a new token.
	OnAuthError []string
	// OAuth is needed only where a server does not let clients register themselves, or for scopes.
	OAuth *OAuth

	// Built-in.
	Root     string
	ReadOnly bool
	Shell    bool // in place of the files server

	// Hidden are nodbot's own files, which no server on this machine reaches. DataDir is the folder among them.
	Hidden  []string
	DataDir string
	Sandbox Sandbox
	// PerSession gives each conversation a connection of its own.
	PerSession bool

	// ProtocolVersion pins a revision. Empty means whichever both sides speak.
	ProtocolVersion string

	// Zero means the default, for these six.
	ConnectTimeout    time.Duration // to reach a remote server and list its tools
	StartTimeout      time.Duration // to start a command and list its tools
	RequestTimeout    time.Duration
	HeartbeatInterval time.Duration
	IdleTimeout       time.Duration
	ConcurrentCalls   int
	// ReconnectMaxRetries is how often a failed attempt is repeated. Zero means never.
	ReconnectMaxRetries int
}

// OAuth is a client that was registered with the server's authorization server beforehand.
type OAuth struct {
	ClientID     string
	ClientSecret string
	Scopes       []string
}

// Defaults holds the settings that a config need not state.
var Defaults = Server{
	ConnectTimeout:      10 * time.Second,
	StartTimeout:        2 * time.Minute,
	RequestTimeout:      60 * time.Second,
	HeartbeatInterval:   30 * time.Second,
	IdleTimeout:         10 * time.Minute,
	ConcurrentCalls:     2,
	ReconnectMaxRetries: 5,
}

func (s Server) withDefaults() Server {
	s.ConnectTimeout = cmp.Or(s.ConnectTimeout, Defaults.ConnectTimeout)
	s.StartTimeout = cmp.Or(s.StartTimeout, Defaults.StartTimeout)
	s.RequestTimeout = cmp.Or(s.RequestTimeout, Defaults.RequestTimeout)
	s.HeartbeatInterval = cmp.Or(s.HeartbeatInterval, Defaults.HeartbeatInterval)
	s.IdleTimeout = cmp.Or(s.IdleTimeout, Defaults.IdleTimeout)
	s.ConcurrentCalls = cmp.Or(s.ConcurrentCalls, Defaults.ConcurrentCalls)
	return s
}

// Identity is a hash of where calls go: the folder, the command with its
// environment, or the URL with its headers. The name, the limits and the values
// of credentials are no part of it, so a rotated token leaves it as it was.
func (s Server) Identity() string {
	var parts []string
	switch s.Transport {
	case BuiltIn:
		if parts = []string{"built-in", s.Root, fmt.Sprint(s.ReadOnly)}; s.Shell {
			parts[0] = "shell"
		}
	case Stdio:
		parts = []string{"stdio", s.Command, s.Dir, fmt.Sprint(len(s.Args))}
		for _, arg := range s.Args {
			parts = append(parts, withoutCredentials(arg))
		}
		parts = append(parts, publicPairs(s.Env)...)
	default:
		parts = append([]string{"remote", withoutCredentials(s.URL)}, publicPairs(s.Headers)...)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:16])
}

func publicPairs(m map[string]string) []string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if !namesCredential(name) {
			pairs = append(pairs, name, withoutCredentials(m[name]))
		}
	}
	return pairs
}

// namesCredential goes by a name's end: AUTH_TOKEN is a credential, TOKEN_URL and PROJECT_KEY are places.
func namesCredential(name string) bool {
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	endsIn := func(ends ...string) bool {
		return slices.ContainsFunc(ends, func(end string) bool { return strings.HasSuffix(name, end) })
	}
	return name == "pat" || name == "sig" ||
		endsIn("token", "secret", "password", "passwd", "key", "auth", "authorization", "cookie", "signature", "_pat") &&
			!endsIn("project_key", "space_key", "repo_key", "routing_key")
}

var bearerToken = regexp.MustCompile(`(?i)\bbearer\s+\S+`)

// withoutCredentials drops bearer tokens and, from a URL, the password and the parameters that are credentials.
func withoutCredentials(value string) string {
	u, err := url.Parse(value)
	if err != nil || u.Host == "" {
		return bearerToken.ReplaceAllString(value, "Bearer")
	}
	if u.User != nil {
		u.User = url.User(u.User.Username())
	}
	u.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(u.RawQuery, "&"), func(parameter string) bool {
		name, _, _ := strings.Cut(parameter, "=")
		return namesCredential(name)
	}), "&")
	return u.String()
}
