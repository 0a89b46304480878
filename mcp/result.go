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

	"nodbot/approvals/tools"
)

const maxParts = 10_000 // of one result; Raw has the rest

type part struct {
	Type        string  `json:"type"`
	Text        *string `json:"text"`
	Data        string  `json:"data"`
	MIME        string  `json:"mimeType"`
	URI         string  `json:"uri"`
	Name        string  `json:"name"`
	Title       string  `json:"title"`
	Description string  `json:"description"`
	Resource    struct {
		URI  string  `json:"uri"`
		MIME string  `json:"mimeType"`
		Text *string `json:"text"`
		Blob *string `json:"blob"`
	} `json:"resource"`
}

// parseResult never fails: the tool has run, so whatever it said is its result.
func parseResult(raw json.RawMessage) tools.Result {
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
	result := tools.Result{IsError: answer.IsError, Raw: raw}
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
		var data json.RawMessage
		_ = parts.Decode(&data) // all of it has been read as JSON above
		addPart(&result, data)
	}
	addStructured(&result, answer.Structured, answer.Content)
	if len(result.Texts)+len(result.Files) == 0 && hasOwnFields(raw) {
		result.Texts = []string{string(raw)}
	}
	return result
}

// addPart passes on as JSON what it does not understand.
func addPart(result *tools.Result, data json.RawMessage) {
	var p part
	switch err := json.Unmarshal(data, &p); {
	case err == nil && p.Type == "text" && p.Text != nil:
		result.Texts = append(result.Texts, *p.Text)
	case err == nil && p.Data != "" && (p.Type == "image" || p.Type == "audio"):
		addFile(result, "", p.Type, p.MIME, p.Data)
	case err == nil && p.Type == "resource" && p.Resource.Text != nil:
		if p.Resource.URI != "" {
			addAside(result, "[From "+p.Resource.URI+":]")
		}
		result.Texts = append(result.Texts, *p.Resource.Text)
	case err == nil && p.Type == "resource" && p.Resource.Blob != nil:
		addFile(result, fileName(p.Resource.URI), "file", p.Resource.MIME, *p.Resource.Blob)
	case err == nil && p.Type == "resource_link":
		link := fmt.Sprintf("[Link to %s: %s] %s", cmp.Or(p.Title, p.Name, "a resource"), p.URI, p.Description)
		result.Texts = append(result.Texts, strings.TrimSpace(link))
	case p.MIME != "" && p.Data != "":
		addFile(result, "", "file", p.MIME, p.Data)
	default:
		result.Texts = append(result.Texts, string(data))
	}
}

func addStructured(result *tools.Result, structured, parts json.RawMessage) {
	switch {
	case len(structured) == 0 || string(structured) == "null" || repeats(structured, parts, result.Content().Texts):
	case len(result.Texts) == 0:
		result.Texts = []string{string(structured)}
	case string(structured) != "{}":
		addAside(result, string(structured))
	}
}

func addAside(result *tools.Result, text string) {
	result.Asides, result.Texts = append(result.Asides, len(result.Texts)), append(result.Texts, text)
}

// hasOwnFields reports whether a result has fields that MCP does not define, as early servers' toolResult.
func hasOwnFields(raw json.RawMessage) bool {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(raw, &fields) // with no fields, it has none of its own
	for _, known := range []string{"content", "structuredContent", "isError", "resultType", "_meta"} {
		delete(fields, known)
	}
	return len(fields) > 0
}

func addFile(result *tools.Result, name, kind, mime, encoded string) {
	if _, data, isURL := strings.Cut(encoded, ";base64,"); isURL {
		encoded = data
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=\r\n"))
	if err != nil {
		result.Texts = append(result.Texts, fmt.Sprintf("[The %s data is not valid base64.]", kind))
		return
	}
	if name == "" {
		name = fmt.Sprintf("%s-%d%s", kind, len(result.Files)+1, extensions[mime])
	}
	result.Files = append(result.Files, tools.File{Name: name, MIME: cmp.Or(mime, "application/octet-stream"), Data: data})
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
