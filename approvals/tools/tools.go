// Package tools says what a tool is, and what the gate needs of the servers that have them.
package tools

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/effects"

	"nodbot/approvals/args"
)

// Directory tells of the tools and their servers, and can call none.
type Directory interface {
	// Catalog lists the tools of all enabled servers. It starts a server only if
	// its tools were never listed, and waits a bounded time for a first attempt,
	// never for a server that is known to be failing.
	Catalog(ctx context.Context) Catalog
	// Known is the catalog as far as it is in memory. It neither waits nor starts anything.
	Known() Catalog
	// Reconnect drops a server's connection and failures, and connects afresh.
	Reconnect(ctx context.Context, server string) error
	// Status describes every configured server, by name.
	Status() []ServerStatus
}

// Servers is the way to the tool servers. Only the gate is given one.
type Servers interface {
	Directory
	// Reserve waits for a connection and one of the server's concurrent calls.
	// Urgent callers go first. If it has to wait for a call to end, it calls
	// queued once. After an error nothing was sent. A server may keep a connection for each session.
	Reserve(ctx context.Context, server, session string, urgent bool, queued func()) (Slot, error)
	// TryReserve returns a slot if that takes no wait and no request, and else nil.
	TryReserve(server string) Slot
	// KeepAlive holds a connection that is open, open for a call until then. The zero time ends that hold.
	KeepAlive(server, session, call string, until time.Time)
}

// Slot is the right to make calls on one live connection, one at a time.
type Slot interface {
	// Tool is the definition that this connection serves now, by its Name.
	Tool(name string) (Tool, bool)
	// Call sends the request once, with exactly these arguments. Any answer, even
	// a protocol error, is a Result. An error means that the outcome is unknown,
	// unless it wraps ErrNotSent. Ending ctx cancels the request.
	Call(ctx context.Context, tool Tool, arguments json.RawMessage, opts CallOptions) (Result, error)
	Release()
}

// ErrNotSent means that the server certainly did not act on the request.
var ErrNotSent = errors.New("the call was not sent")

// CallOptions tune one call.
type CallOptions struct {
	Timeout time.Duration // zero means the server's request_timeout
	// Effects are the gate's judgement, to which a server may hold the call.
	Effects effects.Set
	// Files is for the built-in file server alone.
	Files *FileOptions
	// Progress, if set, gets the server's reports in words. It must not block.
	Progress func(string)
	// Ask, if set, puts the server's question to people, and waits until ctx ends at most. That time is not the call's.
	Ask func(ctx context.Context, q Question) Answer
}

// Tool is a tool's definition.
type Tool struct {
	Name      string `json:"name"`  // server_tool: what rules, commands and cards use
	Alias     string `json:"alias"` // legal for every model API; Name where that is
	Server    string `json:"server"`
	LocalName string `json:"local_name"` // as the server knows it

	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
	Hints       Hints           `json:"hints"`
	// Definition is the server's whole entry in tools/list, byte for byte.
	Definition json.RawMessage `json:"definition"`
	// Hash changes with the description, the input schema or the hints, and not with key order.
	Hash string `json:"hash"`
}

// Hints are a server's own claims about a tool. Nil means that it makes none.
type Hints struct {
	ReadOnly    *bool `json:"read_only,omitempty"`
	Destructive *bool `json:"destructive,omitempty"`
	OpenWorld   *bool `json:"open_world,omitempty"`
}

// Properties is the schema of each of the tool's arguments, by name.
func (t Tool) Properties() args.Value {
	var schema args.Value
	_ = schema.UnmarshalJSON(t.InputSchema) // with no schema, there are none
	properties, _ := schema.Get("properties")
	return properties
}

// Catalog is a snapshot of the tools. It is shared: do not change it.
type Catalog struct {
	Tools []Tool // sorted by Name
	// Problems says, by server, why some or all of its tools are missing.
	Problems map[string]string
	// Complete means that no enabled server is still to be asked for the first time.
	Complete bool
	// Version differs whenever Tools does, within one process.
	Version uint64
}

// Find returns the tool of that name.
func (c Catalog) Find(name string) (Tool, bool) {
	i, found := slices.BinarySearchFunc(c.Tools, name, func(t Tool, name string) int { return strings.Compare(t.Name, name) })
	if !found {
		return Tool{}, false
	}
	return c.Tools[i], true
}

// FindFor is Find for a client, if one is named, which also has its own tools and AskAgent.
func (c Catalog) FindFor(client, name string) (Tool, bool) {
	if local, own := strings.CutPrefix(name, client+"_"); own && client != "" && local != "" {
		return Tool{Name: name, Server: client, LocalName: local}, true
	}
	tool, found := c.Find(name)
	if !found && name == AskAgent && client != "" {
		return agentTool(client), true
	}
	return tool, found
}

// ServerAtFault names the server whose problem may be why a tool is missing, or is "" if none has one.
func (c Catalog) ServerAtFault(tool string) (server string) {
	for name := range c.Problems {
		// The longest name wins: git_hub_list is git_hub's, not git's.
		if strings.HasPrefix(tool, name+"_") && len(name) > len(server) {
			server = name
		}
	}
	return server
}

// Of lists one server's tools. The result is shared: do not change it.
func (c Catalog) Of(server string) []Tool {
	byName := func(t Tool, name string) int { return strings.Compare(t.Name, name) }
	from, _ := slices.BinarySearchFunc(c.Tools, server+"_", byName)
	to, _ := slices.BinarySearchFunc(c.Tools, server+"`", byName) // the character after the underscore
	named, other := c.Tools[from:to:to], func(t Tool) bool { return t.Server != server }
	if slices.ContainsFunc(named, other) {
		return slices.DeleteFunc(slices.Clone(named), other)
	}
	return named
}

// Result is a server's answer to a call.
type Result struct {
	IsError bool `json:"is_error,omitempty"`
	// Texts are all that it says in words or JSON. Asides are the indexes of those that
	// only accompany its text: a resource's address, or structured content that says more.
	Texts  []string `json:"texts,omitempty"`
	Asides []int    `json:"asides,omitempty"`
	Files  []File   `json:"files,omitempty"`
	// Declined lists what the server asked for meanwhile and did not get: "input", "sampling".
	Declined []string `json:"declined,omitempty"`
	// Raw is the whole result, byte for byte; empty after a protocol error.
	Raw json.RawMessage `json:"raw,omitempty"`
}

// Text is all of the result's text.
func (r Result) Text() string { return strings.Join(r.Texts, "\n") }

// Content is the result without its asides, as a file that was read has to be.
func (r Result) Content() Result {
	texts, asides := r.Texts, r.Asides
	r.Texts, r.Asides = nil, nil
	for i, text := range texts {
		if _, aside := slices.BinarySearch(asides, i); !aside {
			r.Texts = append(r.Texts, text)
		}
	}
	return r
}

// Size is about how many bytes it takes.
func (r Result) Size() int {
	size := len(r.Raw)
	for _, text := range r.Texts {
		size += len(text)
	}
	for _, file := range r.Files {
		size += len(file.Data)
	}
	return size
}

// File is an image, a sound or a binary resource in a result.
type File struct {
	Name string `json:"name"`
	MIME string `json:"mime"`
	Data []byte `json:"data"`
}

// ServerState is how a server's connection stands.
type ServerState string

// The states of a server.
const (
	ServerDisabled     ServerState = "disabled"
	ServerIdle         ServerState = "idle"
	ServerStarting     ServerState = "starting"
	ServerConnected    ServerState = "connected"
	ServerRetrying     ServerState = "retrying"
	ServerResting      ServerState = "resting"
	ServerUnauthorized ServerState = "unauthorized"
)

// ServerStatus is what `/mcp servers` shows.
type ServerStatus struct {
	Name      string
	Transport string // "built-in", "stdio", "http", "sse", "ws"
	State     ServerState
	Protocol  string // the revision agreed on
	Tools     int
	Running   int
	Queued    int
	Full      bool // a further call would be queued
	LastError string
	Stderr    string // its end, at most 2,000 characters
}
