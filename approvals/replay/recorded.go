package replay

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"nodbot/approvals/args"
)

// maxLine is above a transcript's line with a large image in it.
const maxLine = 64 << 20

// recordedLine is either one call, or a line of a Claude Code transcript.
type recordedLine struct {
	Tool    string          `json:"tool"`
	Input   json.RawMessage `json:"input"`
	Cwd     string          `json:"cwd"`
	Project string          `json:"project"`

	Type    string `json:"type"`
	Message struct {
		Content json.RawMessage `json:"content"`
	} `json:"message"`
}

type toolUse struct {
	Type  string          `json:"type"`
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

// ReadRecorded yields the calls in JSON lines of {"tool", "input", "cwd", "project"}, or in a
// Claude Code transcript. An error names its line, and is the last thing it yields.
func ReadRecorded(r io.Reader) iter.Seq2[Recorded, error] {
	return func(yield func(Recorded, error) bool) {
		lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
		lines.Buffer(nil, maxLine)
		reader, number := recordReader{seen: map[string]bool{}}, 1
		for ; lines.Scan(); number++ {
			found, err := reader.line(bytes.TrimSpace(lines.Bytes()))
			if err != nil {
				yield(Recorded{}, fmt.Errorf("line %d: %w", number, err))
				return
			}
			for _, call := range found {
				if !yield(call, nil) {
					return
				}
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Recorded{}, fmt.Errorf("line %d is over the limit of %d MiB; remove it", number, maxLine>>20))
		} else if err != nil {
			yield(Recorded{}, err)
		}
	}
}

type recordReader struct {
	// project is where a transcript's session began.
	project string
	// seen holds the ids of a transcript's calls, which a resumed session repeats.
	seen map[string]bool
}

func (r *recordReader) line(text []byte) (found []Recorded, err error) {
	if len(text) == 0 {
		return nil, nil
	}
	var line recordedLine
	err = json.Unmarshal(text, &line)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!mistyped || line.Type == "") {
		return nil, fmt.Errorf(`it is not one JSON object such as {"tool": "Bash", "input": {"command": "ls"}}: %w`, err)
	}
	var uses []toolUse
	switch {
	case line.Tool != "":
		uses = []toolUse{{Type: "tool_use", Name: line.Tool, Input: line.Input}}
	case line.Type == "":
		return nil, errors.New(`it has neither the "tool" of a call nor the "type" of a transcript's line`)
	default:
		r.project = cmp.Or(r.project, line.Cwd)
		line.Project = r.project
		_ = json.Unmarshal(line.Message.Content, &uses) // content that is no list holds no call
	}
	for _, use := range uses {
		if use.Type != "tool_use" || r.seen[use.ID] {
			continue
		}
		r.seen[use.ID] = use.ID != ""
		call := Recorded{Tool: strings.TrimSpace(use.Name), Cwd: line.Cwd, Project: line.Project}
		if len(use.Input) > 0 && string(use.Input) != "null" {
			call.Input, call.Unreadable = args.Parse(use.Input)
		}
		found = append(found, call)
	}
	return found, nil
}
