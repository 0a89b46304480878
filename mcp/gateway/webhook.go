package gateway

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"nodbot/approvals/args"
	"nodbot/approvals/policy"
)

const (
	maxPrompt = 32 << 10 // bytes
	// maxAlertData is what the model is shown whole.
	maxAlertData = 11_500
	maxKey       = 256

	alertPrompt = "These alerts are firing. Find out why, and say what you found and what should be done."
)

var (
	errNothingFires = errors.New("no alert is firing")
	errLongPrompt   = fmt.Errorf("the prompt and its data are longer than the limit of %d KiB; send less", maxPrompt>>10)
)

// readRunRequest takes a JSON object with a prompt, a notification of Alertmanager's, or text.
// Whatever else the body holds goes to the model as data.
func readRunRequest(r *request) (RunRequest, error) {
	body, query := bytes.TrimSpace(bytes.TrimPrefix(r.body, []byte("\ufeff"))), r.URL.Query()
	if !utf8.Valid(body) {
		return RunRequest{}, errors.New("the body is not UTF-8 text")
	}
	asked := RunRequest{
		Client: r.caller, Untrusted: "a webhook of " + r.caller.Name, Prompt: query.Get("prompt"), Title: query.Get("title"),
		Key: strings.Trim(r.Header.Get("Idempotency-Key"), `"`),
	}
	var group alertGroup
	var data string
	var err error
	switch {
	case !bytes.HasPrefix(body, []byte("{")):
		data = string(body)
	case json.Unmarshal(body, &group) == nil && group.Key != "" && group.Alerts != nil:
		return group.request(asked)
	default:
		if data, err = takeFields(&asked, body); err != nil {
			return RunRequest{}, err
		}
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

// alertGroup is the body of Alertmanager's webhook, and of Grafana's.
type alertGroup struct {
	Key      string  `json:"groupKey"`
	Receiver string  `json:"receiver"`
	Omitted  int     `json:"truncatedAlerts"`
	Alerts   []alert `json:"alerts"`
}

type alert struct {
	Status      string            `json:"status"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations,omitempty"`
	StartsAt    string            `json:"startsAt"`
	Source      string            `json:"generatorURL,omitempty"`
}

// request is keyed by which alerts fire and since when. Their annotations, which
// hold live values, and their order differ between repeats and between Alertmanager's peers.
func (group alertGroup) request(asked RunRequest) (RunRequest, error) {
	firing := slices.DeleteFunc(group.Alerts, func(a alert) bool { return strings.EqualFold(a.Status, "resolved") })
	if len(firing) == 0 {
		return RunRequest{}, errNothingFires
	}
	if len(asked.Prompt) > maxPrompt/2 {
		return RunRequest{}, errLongPrompt
	}
	var identities []string
	var data strings.Builder
	names := map[string]bool{}
	for _, a := range firing {
		identities = append(identities, fmt.Sprintf("%q %q", a.Labels, a.StartsAt))
		names[cmp.Or(a.Labels["alertname"], "unnamed")] = true
		for name, text := range a.Annotations {
			a.Annotations[name] = fmt.Sprintf("%.2000s", text)
		}
		if line := encode(a); data.Len()+len(line) < maxAlertData {
			data.Write(append(line, '\n'))
		} else {
			group.Omitted++
		}
	}
	if group.Omitted > 0 {
		fmt.Fprintf(&data, "Left out for length: %s.\n", policy.Count(group.Omitted, "alert"))
	}
	slices.Sort(identities)
	// A header is the same for every alert of a receiver, so it only adds to the key.
	asked.Key = "alert:" + digest(fmt.Sprintf("%q %q %q %q %q", asked.Key, asked.Prompt, group.Receiver, group.Key, identities))
	asked.Title = cmp.Or(asked.Title, fmt.Sprintf("%s firing: %s", policy.Count(len(firing), "alert"), strings.Join(slices.Sorted(maps.Keys(names)), ", ")))
	asked.Prompt, asked.Data = cmp.Or(asked.Prompt, alertPrompt), data.String()
	return asked, nil
}
