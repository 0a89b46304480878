package mcp

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxStderr = 2000 // characters shown
	maxReason = 600
	// keptOutput is well above what is shown, so that a secret is scrubbed whole before the cut.
	keptOutput = 32 << 10
	// minSecret keeps a value such as "true" from being blanked everywhere.
	minSecret = 6
)

// secrets knows one server's credentials, and keeps them out of text.
type secrets struct {
	report func(string)
	others func(string) string

	mu     sync.Mutex
	values []string
}

func newSecrets(server Server, options Options) *secrets {
	s := &secrets{report: options.OnSecret, others: options.Scrub}
	for _, pairs := range []map[string]string{server.Env, server.Headers} {
		for name, value := range pairs {
			if words := strings.Fields(value); namesCredential(name) && len(words) == 2 {
				s.add(words[1]) // after a scheme such as Bearer
			} else if namesCredential(name) {
				s.add(value)
			}
		}
	}
	if u, err := url.Parse(server.URL); err == nil {
		password, _ := u.User.Password()
		s.add(password)
		for name, values := range u.Query() {
			if namesCredential(name) {
				s.add(values...)
			}
		}
	}
	if server.OAuth != nil {
		s.add(server.OAuth.ClientSecret)
	}
	return s
}

func (s *secrets) add(values ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if len(value) >= minSecret && !slices.Contains(s.values, value) {
			s.values = append(s.values, value)
			s.report(value)
		}
	}
}

var (
	urlUser  = regexp.MustCompile(`(://)[^\s/?#"]*@`)
	urlQuery = regexp.MustCompile(`(://[^\s?"]*\?)[^\s"]+`)
)

func (s *secrets) scrub(text string) string {
	s.mu.Lock()
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, "***")
	}
	s.mu.Unlock()
	text = urlQuery.ReplaceAllString(urlUser.ReplaceAllString(text, "$1***@"), "$1***")
	return s.others(strings.ToValidUTF8(text, "\ufffd"))
}

// brief is the start of text, scrubbed, on one line.
func (s *secrets) brief(text string) string {
	letters := []rune(strings.Join(strings.Fields(s.scrub(text[:min(len(text), keptOutput)])), " "))
	if len(letters) > maxReason {
		return string(letters[:maxReason]) + "…"
	}
	return string(letters)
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
