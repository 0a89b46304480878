package gateway

import (
	"encoding/json"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/calls"
	"nodbot/mcp/gateway/internal/remote"
)

const (
	maxPath     = 4096
	maxSession  = 256
	maxToolName = 200
)

// plainToolName keeps a name that is no server's from spelling anything else on a card or in a key.
var plainToolName = regexp.MustCompile(`^[\w.-]+$`)

// serveHook decides a call that the client will run itself.
func (g *Gateway) serveHook(w http.ResponseWriter, r *request) {
	var q remote.Question
	if err := json.Unmarshal(r.body, &q); err != nil {
		refuse(w, http.StatusBadRequest, "the body is not a hook's question: "+err.Error())
		return
	}
	arguments, err := args.Parse(q.Input)
	switch {
	case len(q.Tool) > maxToolName || !plainToolName.MatchString(q.Tool):
		refuse(w, http.StatusBadRequest, "tool must be a name of up to 200 letters, digits, _, . and -")
	case err != nil:
		refuse(w, http.StatusBadRequest, err.Error())
	case len(q.Session) > maxSession:
		refuse(w, http.StatusBadRequest, "session takes up to 256 bytes")
	case !wellPlaced(q):
		refuse(w, http.StatusBadRequest, "cwd, project, home and links take absolute paths of up to 4096 bytes, and there may be 256 links")
	default:
		g.decideHook(w, r, q, arguments)
	}
}

func wellPlaced(q remote.Question) bool {
	absolute := func(file string) bool {
		return path.IsAbs(file) && len(file) <= maxPath && !strings.Contains(file, "\x00")
	}
	for link, target := range q.Links {
		if !absolute(link) || !absolute(target) {
			return false
		}
	}
	return len(q.Links) <= remote.MaxLinks && !slices.ContainsFunc([]string{q.Cwd, q.Project, q.Home}, func(folder string) bool {
		return folder != "" && !absolute(folder)
	})
}

func (g *Gateway) decideHook(w http.ResponseWriter, r *request, q remote.Question, arguments args.Value) {
	if name, ours := strings.CutPrefix(q.Tool, "mcp__"+q.Gateway+"__"); ours && q.Gateway != "" {
		if tool, _ := g.findTool(r.Context(), r.caller.Session, name); tool.Alias != "" {
			writeJSON(w, http.StatusOK, encode(remote.Answer{Decision: remote.Pass, Reason: "nodbot decides this call when it reaches the gateway."}))
			return
		}
	}
	asked := g.asked(r, calls.ByCaller, r.from.client+"_"+q.Tool)
	asked.Args, asked.Reason = arguments, q.Reason
	asked.Folder, asked.Project, asked.Links = q.Cwd, q.Project, q.Links
	asked.Home, asked.Disk, asked.AgentSession = q.Home, q.Disk, q.Session
	if asked.Found = q.Found; q.Look {
		p := g.gate.Policy()
		call := calls.Call{Request: asked.Request, Server: r.from.client, LocalName: q.Tool}
		if look := p.LookFor(call.Subject(p).Subject); look != nil {
			writeJSON(w, http.StatusOK, encode(remote.Answer{Decision: remote.Look, Look: look}))
			return
		}
	}
	if q.Brief {
		asked.MaxWait = 0
	}
	call, _, err := g.gate.CallAndWait(r.Context(), asked)

	answer := remote.Answer{Decision: remote.Deny, Reason: g.explain(r, call, err), Call: call.ID}
	switch {
	case err != nil && !isRefusal(err):
		refuse(w, http.StatusInternalServerError, answer.Reason)
		return
	case err != nil:
	case call.State == calls.Released:
		answer.Decision, answer.KeepChecks = remote.Allow, !g.gate.Vouches(call)
	case call.State.Open():
		answer.Decision = remote.Wait
	}
	writeJSON(w, http.StatusOK, encode(answer))
}
