package mcp

import (
	"regexp"
	"strings"
	"sync"

	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
)

const (
	maxStderr = 2000 // characters shown
	maxReason = 600
	// keptOutput is well above what is shown, so that a secret is scrubbed whole before the cut.
	keptOutput = 32 << 10
)

// secrets knows one server's credentials, and keeps them out of text.
type secrets struct {
	report func(string)
	others func(string) string
	own    *redact.Redactor
}

func newSecrets(server Server, options Options) *secrets {
	var found redact.Set
	for _, pairs := range []map[string]string{server.Env, server.Headers, {"": server.URL}} {
		for name, value := range pairs {
			found.Find(name, value)
		}
	}
	if server.OAuth != nil {
		found.Add(server.OAuth.ClientSecret)
	}
	s := &secrets{report: options.OnSecret, others: options.Scrub, own: redact.New()}
	s.add(found.Values()...)
	return s
}

func (s *secrets) add(values ...string) {
	for _, value := range values {
		if value != "" {
			s.own.Add(value)
			s.report(value)
		}
	}
}

var (
	urlUser  = regexp.MustCompile(`(://)[^\s/?#"]*@`)
	urlQuery = regexp.MustCompile(`(://[^\s?"]*\?)[^\s"]+`)
)

func (s *secrets) scrub(text string) string {
	text = s.own.Text(text)
	text = urlQuery.ReplaceAllString(urlUser.ReplaceAllString(text, "$1***@"), "$1***")
	return s.others(strings.ToValidUTF8(text, "\ufffd"))
}

// brief is the start of text, scrubbed, on one line.
func (s *secrets) brief(text string) string {
	return rich.OneLine(s.scrub(text[:min(len(text), keptOutput)]), maxReason)
}

// forTerminal matches colours, cursor moves and other control characters, which a chat would spell out.
var forTerminal = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]`)

// ending is the last characters of a command's output, plain and scrubbed.
func (s *secrets) ending(text string, limit int) string {
	letters := []rune(strings.TrimSpace(s.scrub(forTerminal.ReplaceAllString(text, ""))))
	return string(letters[max(len(letters)-limit, 0):])
}

type scrubbedError struct {
	text  string
	cause error
}

func (e *scrubbedError) Error() string { return e.text }
func (e *scrubbedError) Unwrap() error { return e.cause }

// tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = append(t.data, p[max(len(p)-keptOutput, 0):]...)
	t.data = t.data[max(len(t.data)-keptOutput, 0):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.data)
}

func (t *tail) reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.data = nil
}
