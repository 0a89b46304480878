package shell

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

const (
	keptBytes  = 32 << 10 // of the start, and of the end
	cutBytes   = 4 << 10  // of each, at most, go for a clean cut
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

// String cuts between lines or words, since half of a secret would not be recognised and masked.
func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.total <= 2*keptBytes {
		return readable(string(o.end))
	}
	start, end := o.start, o.end[len(o.end)-keptBytes:]
	last, first := start[keptBytes-cutBytes:], end[:cutBytes]
	start = start[:keptBytes-cutBytes+bytes.LastIndexAny(last, gapIn(last))+1]
	if gap := bytes.IndexAny(first, gapIn(first)); gap >= 0 {
		end = end[gap+1:]
	} else {
		end = end[cutBytes:]
	}
	return readable(fmt.Sprintf("%s\n[%d bytes are left out here. Narrow the command to see them.]\n%s",
		start, o.total-len(start)-len(end), end))
}

func gapIn(text []byte) string {
	if bytes.Contains(text, []byte("\n")) {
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
	return readable(strings.Join(lines, "\n"))
}

var (
	terminalCodes = regexp.MustCompile(`\x1b\[[0-?]*[ -/]*[@-~]`)
	notText       = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\x{FFFD}]+`) // the last also matches what is not UTF-8
)

// readable drops colours, which could split a secret past its mask, and has one mark for each run of other bytes.
func readable(printed string) string {
	return notText.ReplaceAllString(terminalCodes.ReplaceAllString(printed, ""), "\uFFFD")
}
