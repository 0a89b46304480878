package shell

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
)

const (
	keptBytes  = 32 << 10 // of the start, and of the end
	maxOutput  = 64 << 20 // past it the command is stopped
	shownLines = 3
	shownBytes = 190
)

// output keeps the start and the end of what a command prints.
type output struct {
	flooded chan struct{}

	mu         sync.Mutex
	start, end []byte
	total      int
}

func newOutput() *output { return &output{flooded: make(chan struct{})} }

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total <= maxOutput && o.total+len(data) > maxOutput {
		close(o.flooded)
	}
	o.total += len(data)
	o.start = append(o.start, data[:min(len(data), keptBytes-len(o.start))]...)
	if o.end = append(o.end, data...); len(o.end) > 2*keptBytes {
		o.end = append(o.end[:0], o.end[len(o.end)-keptBytes:]...)
	}
	return len(data), nil
}

// String cuts between words, since half of a secret would not be recognised and masked.
func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total <= 2*keptBytes {
		return strings.ToValidUTF8(string(o.end), "\uFFFD")
	}
	start, end := o.start, o.end[len(o.end)-keptBytes:]
	start, end = start[:bytes.LastIndexAny(start, gapIn(start))+1], end[bytes.IndexAny(end, gapIn(end))+1:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes are left out here. Narrow the command to see them.]\n%s",
		start, o.total-len(start)-len(end), end), "\uFFFD")
}

func gapIn(text []byte) string {
	if bytes.Contains(bytes.TrimSpace(text), []byte("\n")) {
		return "\n"
	}
	return " \t,"
}

// lastLines are whole ones, for the same reason. A progress bar ends its line with a carriage return.
func (o *output) lastLines() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	whole := o.end[:bytes.LastIndexAny(o.end, "\r\n")+1]
	lines := strings.FieldsFunc(string(whole), func(r rune) bool { return r == '\r' || r == '\n' })
	lines = lines[max(0, len(lines)-shownLines):]
	for len(lines) > 1 && len(strings.Join(lines, "\n")) > shownBytes {
		lines = lines[1:]
	}
	return strings.ToValidUTF8(strings.Join(lines, "\n"), "\uFFFD")
}
