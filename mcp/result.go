package mcp

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"strings"

	"nodbot/approvals"
)

const maxParts = 10_000 // of one result; Raw has the rest

type part struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Data     string `json:"data"`
	MIME     string `json:"mimeType"`
	URI      string `json:"uri"`
	Name     string `json:"name"`
	Resource struct {
		URI  string  `json:"uri"`
		MIME string  `json:"mimeType"`
		Text *string `json:"text"`
		Blob string  `json:"blob"`
	} `json:"resource"`
}

// parseResult never fails: the tool has run, so whatever it said is its result.
func parseResult(raw json.RawMessage) approvals.Result {
	var answer struct {
		IsError       bool            `json:"isError"`
		Content       json.RawMessage `json:"content"`
		Structured    json.RawMessage `json:"structuredContent"`
		ResultType    string          `json:"resultType"`
		InputRequests map[string]struct {
			Method string `json:"method"`
		} `json:"inputRequests"`
	}
	err := json.Unmarshal(raw, &answer)
	result := approvals.Result{IsError: answer.IsError, Raw: raw}
	if answer.ResultType == "input_required" {
		result.IsError = true
		result.Texts = []string{"The server wants more input and the call sent again. Calls are sent only once, so this one did not finish."}
		for _, request := range answer.InputRequests {
			result.Declined = append(result.Declined, cmp.Or(declinedKind(request.Method), "input"))
		}
		return result
	}

	parts := json.NewDecoder(bytes.NewReader(answer.Content))
	if first, _ := parts.Token(); err != nil || first != nil && first != json.Delim('[') {
		result.Texts = []string{string(raw)}
		return result
	}
	for n := 1; parts.More(); n++ {
		if n > maxParts {
			result.Texts = append(result.Texts, fmt.Sprintf("[The parts after the first %d are left out.]", maxParts))
			break
		}
		var p part
		if parts.Decode(&p) != nil {
			result.Texts = append(result.Texts, fmt.Sprintf("[Part %d cannot be read.]", n))
			continue
		}
		p.addTo(&result)
	}
	if len(result.Texts) == 0 && len(answer.Structured) > 0 && string(answer.Structured) != "null" {
		result.Texts = []string{string(answer.Structured)}
	}
	return result
}

func (p part) addTo(result *approvals.Result) {
	switch {
	case p.Type == "text":
		result.Texts = append(result.Texts, p.Text)
	case p.Type == "image", p.Type == "audio":
		addFile(result, "", p.Type, p.MIME, p.Data)
	case p.Type == "resource" && p.Resource.Text != nil:
		result.Texts = append(result.Texts, *p.Resource.Text)
	case p.Type == "resource":
		addFile(result, fileName(p.Resource.URI), "file", p.Resource.MIME, p.Resource.Blob)
	case p.Type == "resource_link":
		result.Texts = append(result.Texts, fmt.Sprintf("[Link to %s: %s]", cmp.Or(p.Name, "a resource"), p.URI))
	default:
		result.Texts = append(result.Texts, fmt.Sprintf("[A part of the unknown kind %.40q.]", p.Type))
	}
}

func addFile(result *approvals.Result, name, kind, mime, encoded string) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		result.Texts = append(result.Texts, fmt.Sprintf("[The %s data is not valid base64.]", kind))
		return
	}
	if name == "" {
		name = fmt.Sprintf("%s-%d%s", kind, len(result.Files)+1, extensions[mime])
	}
	result.Files = append(result.Files, approvals.File{Name: name, MIME: cmp.Or(mime, "application/octet-stream"), Data: data})
}

// extensions is our own table because the mime package's differs between machines.
var extensions = map[string]string{
	"image/png": ".png", "image/jpeg": ".jpg", "image/gif": ".gif", "image/webp": ".webp", "image/svg+xml": ".svg",
	"audio/mpeg": ".mp3", "audio/wav": ".wav", "audio/ogg": ".ogg", "application/pdf": ".pdf",
}

func fileName(uri string) string {
	u, err := url.Parse(uri)
	if err != nil {
		return ""
	}
	return strings.Trim(path.Base(u.Path), "./")
}
