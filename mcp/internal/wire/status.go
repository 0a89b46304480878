package wire

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/client/transport"

	"nodbot/approvals/tools"
)

const maxErrorBody = 64 << 10

// StatusError is an HTTP answer other than success.
type StatusError struct {
	Code int

	body      []byte
	location  string
	inSession bool
}

func newStatusError(request *http.Request, response *http.Response) *StatusError {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	e := &StatusError{Code: response.StatusCode, body: body, inSession: request.Header.Get(transport.HeaderKeySessionID) != ""}
	if location, err := response.Location(); err == nil {
		e.location = location.String()
	}
	return e
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("it answered HTTP %d %s", e.Code, http.StatusText(e.Code))
	body := strings.TrimSpace(string(e.body))
	switch {
	case e.SessionLost():
		return "it has forgotten the session"
	case e.location != "":
		return fmt.Sprintf("%s, and redirects are not followed; set url to %s", text, e.location)
	case e.Code == http.StatusNotFound || e.Code == http.StatusMethodNotAllowed:
		return text + "; check url and type"
	case body == "" || strings.HasPrefix(body, "<"):
		return text
	}
	return text + ": " + body
}

// refusals say that a request was turned away before any work. A timeout or a 5xx does not.
var refusals = []int{
	http.StatusMovedPermanently, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
	http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound,
	http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusProxyAuthRequired,
	http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType, http.StatusTooManyRequests,
}

// Is makes a refusal match tools.ErrNotSent.
func (e *StatusError) Is(target error) bool {
	return target == tools.ErrNotSent && slices.Contains(refusals, e.Code)
}

var unknownSession = regexp.MustCompile(`(?i)(no valid|invalid|unknown) session|session not found|server not initialized`)

// SessionLost reports whether the server no longer knows us. The protocol has
// 404 for that, but servers modelled on the TypeScript SDK's examples send 400.
func (e *StatusError) SessionLost() bool {
	return e.inSession && (e.Code == http.StatusNotFound || e.Code == http.StatusBadRequest && unknownSession.Match(e.body))
}

// answer is the JSON-RPC error in the body, if that is the server's answer to the request.
func (e *StatusError) answer() *transport.JSONRPCResponse {
	var response transport.JSONRPCResponse
	if e.Code == http.StatusUnauthorized || e.SessionLost() ||
		json.Unmarshal(e.body, &response) != nil || response.Error == nil || response.ID.IsNil() {
		return nil
	}
	return &response
}
