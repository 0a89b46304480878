package gateway

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"nodbot/approvals"
)

// patientClients wait at least ten minutes for a call that reports progress. Told to come back
// instead, Gemini CLI takes the fifth time for a loop. A progress token alone proves nothing:
// the TypeScript SDK sends one, and by default still gives up after a minute.
var patientClients = []string{"claude-code", "gemini-cli-mcp-client", "opencode"}

const (
	// longPatience is in units of the usual one, and comes to nine minutes.
	longPatience = 12
	patientMark  = "-patient"
)

// newSession returns an id that holds all that a later request needs to know of the handshake.
func (g *Gateway) newSession(client string) string {
	id := strconv.FormatInt(g.store.Now().UnixMilli(), 10) + "-" + rand.Text()
	if slices.Contains(patientClients, client) {
		id += patientMark
	}
	return id
}

func (r *request) session() string {
	id := r.Header.Get(mcp.HeaderSessionID)
	return id[:min(len(id), maxSession)]
}

func (r *request) sessionBegan() (began time.Time, known bool) {
	stamp, _, _ := strings.Cut(r.session(), "-")
	millis, err := strconv.ParseInt(stamp, 10, 64)
	return time.UnixMilli(millis), err == nil
}

// keepWaiting gives a request as much time as its client has.
func (g *Gateway) keepWaiting(r *request, out *reply, m *message, asked *approvals.ClientRequest) {
	patient := strings.HasSuffix(r.session(), patientMark) || slices.Contains(patientClients, m.Params.Meta.Client.Name)
	if patient && out.mayStream && isID(m.Params.Meta.ProgressToken) {
		asked.MaxWait += (longPatience - 1) * g.patience
		asked.AgentSession = cmp.Or(asked.AgentSession, approvals.UnnamedSession)
	}
}
