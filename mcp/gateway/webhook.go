package gateway

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"nodbot/approvals/alert"
	"nodbot/approvals/args"
)

const (
	maxPrompt = 32 << 10 // bytes
	maxKey    = 256
)

var errLongPrompt = fmt.Errorf("the prompt and its data are longer than the limit of %d KiB; send less", maxPrompt>>10)

// readRunRequest takes a JSON object with a prompt, an alert's notification, or text.
// Whatever else the body holds goes to the model as data.
func (g *Gateway) readRunRequest(r *request) (RunRequest, error) {
	body, query := bytes.TrimSpace(bytes.TrimPrefix(r.body, []byte("\ufeff"))), r.URL.Query()
	if !utf8.Valid(body) {
		return RunRequest{}, errors.New("the body is not UTF-8 text")
	}
	asked := RunRequest{
		Client: r.caller, Untrusted: "a webhook of " + r.caller.Name, Prompt: query.Get("prompt"), Title: query.Get("title"),
		Key: strings.Trim(r.Header.Get("Idempotency-Key"), `"`),
	}
	if notification, isAlert := alert.Parse(body, g.redactor); isAlert {
		if asked.Alert = &notification; len(asked.Prompt) > maxPrompt/2 {
			return RunRequest{}, errLongPrompt
		}
		return asked, nil
	}
	var data string
	var err error
	if !bytes.HasPrefix(body, []byte("{")) {
		data = string(body)
	} else if data, err = takeFields(&asked, body); err != nil {
		return RunRequest{}, err
	}

	switch {
	case asked.Prompt == "" && bytes.HasPrefix(body, []byte("{")), strings.TrimSpace(asked.Prompt+data) == "":
		return RunRequest{}, errors.New(`there is no prompt; send {"prompt": "…"}, or add ?prompt=… to the address`)
	case asked.Key == "" || len(asked.Key) > maxKey:
		return RunRequest{}, fmt.Errorf("a run needs an Idempotency-Key header of up to %d bytes, so that a request that is repeated starts it once", maxKey)
	case asked.Prompt == "":
		asked.Prompt = data
	default:
		asked.Data = data
	}
	if len(asked.Prompt)+len(asked.Data) > maxPrompt {
		return RunRequest{}, errLongPrompt
	}
	asked.Key, asked.Digest = "key:"+asked.Key, digest(asked.Prompt+"\x00"+asked.Data)
	return asked, nil
}

// takeFields moves nodbot's own fields from a JSON body to the request, and returns the rest.
func takeFields(asked *RunRequest, body []byte) (rest string, err error) {
	if len(body) > args.MaxSize {
		return "", errLongPrompt
	}
	fields, err := args.Parse(body)
	if err != nil {
		return "", errors.New(strings.NewReplacer("the arguments are", "the body is", "the arguments hold", "the body holds").Replace(err.Error()))
	}
	for name, to := range map[string]*string{"prompt": &asked.Prompt, "title": &asked.Title, "idempotency_key": &asked.Key} {
		// What the address or a header says wins, and leaves another program's field of that name as data.
		if value, _ := fields.Get(name); value.Kind == args.String && (*to == "" || *to == value.Text) {
			*to, fields = strings.TrimSpace(value.Text), fields.Without(name)
		}
	}
	if role, _ := fields.Get("role"); role.Kind == args.String && role.Text != asked.Client.Role {
		return "", fmt.Errorf("a run has its client's role, which is %s; leave role out, or use another client's token", asked.Client.Role)
	}
	if fields = fields.Without("role"); len(fields.Fields) == 0 {
		return "", nil
	}
	return fields.JSON(), nil
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
