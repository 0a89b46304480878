package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"nodbot/approvals/args"
	"nodbot/bot/agent"
)

const minSecretLength = 6 // shorter values, such as "1" or "none", are words of ordinary messages too

// Failure is a request that got no answer.
type Failure struct {
	// Said is the provider's own message, which may hold secrets.
	Said string
	// NotServed means that the address has no such path or model, or answers in another protocol.
	NotServed bool

	status   int // zero if the server gave none
	text     string
	overflow bool
	retry    bool
	wait     time.Duration // as the provider asked
}

func (f *Failure) Error() string { return f.text }

// Final reports whether the server refused in a way that waiting does not mend.
func (f *Failure) Final() bool { return f.status != 0 && !f.retry }

// Outage reports whether the server kept failing by a fault of its own.
func (f *Failure) Outage() bool { return f.retry && f.status >= http.StatusInternalServerError }

// Blames reports whether err is a refusal that holds these words, which are in lower case.
func Blames(err error, words string) bool {
	f, ok := errors.AsType[*Failure](err)
	return ok && f.Final() && strings.Contains(strings.ToLower(f.Said), words)
}

// Is makes an overflow match agent.ErrContextOverflow.
func (f *Failure) Is(target error) bool { return f.overflow && target == agent.ErrContextOverflow }

// Unwrap gives the status, if there was one.
func (f *Failure) Unwrap() error {
	if f.status == 0 {
		return nil
	}
	return agent.Status(f.status)
}

// Declined is the error for a reply that the provider stopped. What came of it must not be used.
func Declined(explanation string) error {
	if explanation != "" {
		explanation = fmt.Sprintf(" (%.300s)", explanation)
	}
	return fmt.Errorf("the model's provider declined to answer%s, so nothing of that reply is shown or run; reword the request, or start afresh with /mcp new", explanation)
}

// providerError is what a provider says is wrong.
type providerError struct{ message, kind, code string }

// readProviderError reads an error body, and reports whether it has an error field.
func readProviderError(data []byte) (providerError, bool) {
	var list []json.RawMessage
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) && json.Unmarshal(data, &list) == nil && len(list) > 0 {
		data = list[0] // Gemini
	}
	var body struct{ Error, Message, Detail args.Value }
	if json.Unmarshal(data, &body) != nil {
		if bytes.Contains(data, []byte("</")) { // a proxy's page
			return providerError{}, false
		}
		return providerError{message: string(data)}, false
	}
	text := func(v args.Value) string {
		if v.Kind == args.Null {
			return ""
		}
		return v.Text
	}
	field := func(name string) string {
		v, _ := body.Error.Get(name)
		return text(v)
	}
	c := providerError{cmp.Or(field("message"), text(body.Error), text(body.Message), text(body.Detail)), field("type"), field("code")}
	return c, len(body.Error.Fields) > 0 || body.Error.Kind == args.String && body.Error.Text != ""
}

func (c providerError) mentions(signs ...string) bool {
	all := strings.ToLower(c.code + " " + c.kind + " " + c.message)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(all, sign) })
}

func (e *Endpoint) refused(response *http.Response, c providerError) *Failure {
	status := response.StatusCode
	if status == http.StatusOK { // OpenRouter puts the status in the body
		code, _ := strconv.Atoi(c.code)
		if status = cmp.Or(code, http.StatusBadGateway); c.kind == "invalid_request_error" {
			status = http.StatusBadRequest
		}
	}
	f := &Failure{Said: c.message, status: status, wait: retryAfter(response.Header)}
	var cause, fix string
	switch {
	case status == http.StatusPaymentRequired || c.mentions("insufficient_quota", "billing_error", "credit balance"):
		f.text = e.explain("the model's account is out of credit", status, c, "add credit or use another key")
		return f
	case status == http.StatusRequestEntityTooLarge || c.code == "context_length_exceeded":
		f.overflow, f.text = true, e.explain(agent.ErrContextOverflow.Error(), status, c, "start afresh with /mcp new")
		return f
	case status == http.StatusUnauthorized && e.settings.Key == "":
		cause, fix = "the model needs a key", "set "+e.keyVariable+" or model.key"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		cause, fix = "the model's key was refused", "check "+e.keyVariable+" or model.key, and its access to this model"
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented:
		f.NotServed = true
		cause = fmt.Sprintf("the model %q was not found", e.settings.Name)
		fix = "check NODBOT_MODEL or model.name, and OPENAI_BASE_URL or model.base_url, which often ends in /v1"
	case status == http.StatusTooManyRequests:
		cause, fix, f.retry = "the model's rate limit is used up", "try again later", true
	case status == http.StatusRequestTimeout || status == http.StatusConflict || status >= http.StatusInternalServerError:
		cause, fix, f.retry = "the model's server failed", "try again later", true
	case status < http.StatusBadRequest:
		cause, fix = "the model's address redirects", "set model.base_url to the final address"
	default:
		cause, fix = "the model refused the request", "if it is too long, send less; otherwise check the model settings, model.extra included"
	}
	if advice, err := strconv.ParseBool(response.Header.Get("X-Should-Retry")); err == nil {
		f.retry = advice
	}
	if f.retry && f.wait >= time.Second {
		fix = "try again in " + f.wait.Round(time.Second).String()
	}
	f.text = e.explain(cause, status, c, fix)
	return f
}

func (e *Endpoint) explain(cause string, status int, c providerError, fix string) string {
	said := ""
	if message := strings.Join(strings.Fields(e.mask(c.message)), " "); message != "" {
		said = fmt.Sprintf(": %.300s", message)
	}
	return fmt.Sprintf("%s (%s answered %d%s); %s", cause, e.Host, status, said, fix)
}

func (e *Endpoint) unreachable(err error) *Failure {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return &Failure{retry: true, text: fmt.Sprintf("the model at %s cannot be reached (%s); check that it is up, and model.base_url or OPENAI_BASE_URL",
		e.Host, e.mask(err.Error()))}
}

// mask hides the credentials that a server may quote back.
func (e *Endpoint) mask(text string) string {
	password, _ := e.url.User.Password()
	secrets := []string{e.settings.Key, password}
	for _, value := range e.settings.Headers {
		secrets = append(secrets, value[strings.LastIndex(value, " ")+1:])
	}
	for _, values := range e.url.Query() {
		secrets = append(secrets, values...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		if len(secret) >= minSecretLength {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	return text
}

// retryAfter is the wait that the server asks for, or zero.
func retryAfter(h http.Header) time.Duration {
	if wait, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	if wait, err := time.ParseDuration(h.Get("Retry-After") + "s"); err == nil {
		return max(wait, 0)
	}
	if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}
