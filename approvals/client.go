package approvals

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"nodbot/store"
)

// AskAgent is the tool with which a client hands a task to nodbot's own agent.
// Only clients have it, and it is decided like a tool of their own.
const AskAgent = "ask_agent"

const (
	agentDescription = "Hands a task to the team's chat agent, which works on it with its own tools under your role, and returns its answer. " +
		"People see the task in their chat, and may have to approve its steps."
	agentSchema = `{"type":"object","properties":{"task":{"type":"string","minLength":1,"maxLength":16000,` +
		`"description":"What to do or find out, with all that is needed to do it"}},"required":["task"],"additionalProperties":false}`
)

func agentTool(client string) Tool {
	return Tool{
		Name: AskAgent, Alias: AskAgent, Server: client, LocalName: AskAgent,
		Description: agentDescription, InputSchema: json.RawMessage(agentSchema),
		Definition: fmt.Appendf(nil, `{"name":%q,"description":%q,"inputSchema":%s}`, AskAgent, agentDescription, agentSchema),
	}
}

// UntrustedIn names the tool whose untrusted output a client is taken to hold now, or "".
func (g *Gate) UntrustedIn(tx *store.Tx, client Session) string {
	return loadSurroundings(tx, client, "").situation(tx, "").Untrusted
}

// Delivered notes that a client has had the outcome of a call's Run, so that the same
// request is a new call. untrusted names the source of any untrusted text that the run read.
func (g *Gate) Delivered(tx *store.Tx, call Call, untrusted string) {
	forgetJoin(tx, call)
	// What the run only inherited from the client must not keep the mark alive for ever.
	if untrusted != "" && untrusted != g.UntrustedIn(tx, call.Session) {
		changeSession(tx, call.Session, func(s *sessionState) {
			s.Untrusted, s.UntrustedUntil = untrusted, tx.Now().Add(untrustedTime)
		})
	}
}

// place tells apart requests whose paths would lead to different files.
func (r Request) place() string {
	if r.Folder == "" && r.Project == "" && len(r.Links) == 0 {
		return ""
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", r.Folder, r.Project, r.Links))
	return fmt.Sprintf("%x", digest[:16])
}

// linkWarnings tells of the symlinks in a call's paths, other than those on the way to its project.
func (r Request) linkWarnings() (warnings []string) {
	usual := map[string]bool{}
	for folder := path.Clean(cmp.Or(r.Project, r.Folder)); path.IsAbs(folder) && folder != "/"; folder = path.Dir(folder) {
		parent, _ := r.followLinks(path.Dir(folder))
		usual[path.Join(parent, path.Base(folder))] = true
	}
	for _, link := range slices.Sorted(maps.Keys(r.Links)) {
		if !usual[link] {
			warnings = append(warnings, fmt.Sprintf("%s is a link to %s.", clip(path.Base(link), 40), clip(r.Links[link], 200)))
		}
	}
	return warnings
}

// followLinks resolves an absolute path on the caller's machine, as far as the caller told of its symlinks.
func (r Request) followLinks(file string) (string, error) {
	resolved := "/"
	for step := range strings.SplitSeq(file, "/") {
		resolved = path.Join(resolved, step)
		if target, isLink := r.Links[resolved]; isLink {
			resolved = path.Clean(target)
		}
	}
	return resolved, nil
}
