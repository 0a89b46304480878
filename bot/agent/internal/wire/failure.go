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
	"nodbot/approvals/msg"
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
	text     msg.Message
	overflow bool
	retry    bool
	wait     time.Duration // as the provider asked
}

func (f *Failure) Error() string { return f.text.String() }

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

// Unwrap gives its message for people, and the status if there was one.
func (f *Failure) Unwrap() []error {
	if f.status == 0 {
		return []error{f.text}
	}
	return []error{f.text, agent.Status(f.status)}
}

// Declined is the error for a reply that the provider stopped. What came of it must not be used.
func Declined(explanation string) error {
	if explanation != "" {
		explanation = fmt.Sprintf(" (%.300s)", explanation)
	}
	return msg.ModelDeclined.With(explanation)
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
	answer, again := e.answer(status, c), msg.ModelTryLater
	if f.wait >= time.Second {
		again = msg.ModelTryIn.With(f.wait)
	}
	switch {
	case status == http.StatusPaymentRequired || c.mentions("insufficient_quota", "billing_error", "credit balance"):
		f.text = msg.ModelNoCredit.With(answer)
		return f
	case status == http.StatusRequestEntityTooLarge || c.code == "context_length_exceeded":
		f.overflow, f.text = true, msg.ModelOverflow.With(answer)
		return f
	case status == http.StatusUnauthorized && e.settings.Key == "":
		f.text = msg.ModelNeedsKey.With(answer, e.keyVariable)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		f.text = msg.ModelKeyRefused.With(answer, e.keyVariable)
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented:
		f.NotServed, f.text = true, msg.ModelNotFound.With(answer, e.settings.Name)
	case status == http.StatusTooManyRequests:
		f.retry, f.text = true, msg.ModelRateLimited.With(answer, again)
	case status == http.StatusRequestTimeout || status == http.StatusConflict || status >= http.StatusInternalServerError:
		f.retry, f.text = true, msg.ModelServerFault.With(answer, again)
	case status < http.StatusBadRequest:
		f.text = msg.ModelRedirects.With(answer)
	default:
		f.text = msg.ModelRefused.With(answer)
	}
	if advice, err := strconv.ParseBool(response.Header.Get("X-Should-Retry")); err == nil {
		f.retry = advice
	}
	return f
}

func (e *Endpoint) answer(status int, c providerError) msg.Message {
	said := strconv.Itoa(status)
	if message := strings.Join(strings.Fields(e.mask(c.message)), " "); message != "" {
		said += fmt.Sprintf(": %.300s", message)
	}
	return msg.ModelAnswered.With(e.Host, said)
}

func (e *Endpoint) unreachable(err error) *Failure {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return &Failure{retry: true, text: msg.ModelUnreachable.With(e.Host, e.mask(err.Error()))}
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
