package wire

import (
	"bytes"
	"encoding/json"
	"strings"
)

// maxFalseStarts keeps the search of a line linear.
const maxFalseStarts = 16

// salvage dispatches the messages in a line that holds more, as when a server has
// printed "working..." with no line break. It returns the rest of the line.
func (s *Stream) salvage(line []byte) (junk []byte) {
	for falseStarts := 0; falseStarts < maxFalseStarts; {
		start := bytes.Index(line, []byte(`{"`))
		if start < 0 {
			break
		}
		junk, line = append(junk, line[:start]...), line[start:]
		var value json.RawMessage
		if json.NewDecoder(bytes.NewReader(line)).Decode(&value) != nil {
			value = line[:1]
			falseStarts++
		}
		if !bytes.Contains(value, []byte(`"jsonrpc"`)) || s.isEcho(value) || !s.dispatch(value) {
			junk = append(junk, value...)
		}
		line = line[len(value):]
	}
	return append(junk, line...)
}

// isEcho reports whether a message may be one of ours, which the server only logs.
func (s *Stream) isEcho(message []byte) bool {
	var m struct {
		ID     json.RawMessage `json:"id"`
		Method string          `json:"method"`
	}
	_ = json.Unmarshal(message, &m) // dispatch refuses what is no message
	if m.Method == "" {
		last := s.lastAnswer.Load()
		return last != nil && bytes.Equal(*last, message)
	}
	family, _, _ := strings.Cut(m.Method, "/")
	return m.ID != nil && family != "elicitation" && family != "sampling" && family != "roots"
}
