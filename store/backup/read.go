package backup

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"iter"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"nodbot/store"
	"nodbot/store/internal/intake"
)

// maxLine fits the largest key and value even if JSON escapes every byte, and the value again, encrypted.
const maxLine = 8*(intake.MaxKey+intake.MaxValue) + 1024

var (
	errEmpty   = errors.New("the file is empty; import one that `nodbot store export` wrote")
	errForeign = errors.New("the file is not a nodbot export; import one that `nodbot store export` wrote, unpacked if it was compressed")
	errCutOff  = errors.New("the file is cut off before its last line; copy it again, or export again")
)

func altered(how string, args ...any) error {
	return fmt.Errorf("the file was altered or damaged: %s; import an untouched export", fmt.Sprintf(how, args...))
}

// Read is that of the zero Secrets.
func Read(r io.Reader) iter.Seq2[store.Item, error] { return Secrets{}.Read(r) }

// Read yields the items of an export, for Backend.Restore. The checksum comes
// last, so trust no item until the sequence has ended without an error.
func (s Secrets) Read(r io.Reader) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(encoding.Nop.NewDecoder())))
		scanner.Buffer(make([]byte, 64<<10), maxLine)
		file := reader{secrets: s, scanner: scanner, sum: sha256.New()}
		err := file.readHeader()
		if err == nil {
			err = file.readItems(yield)
		}
		if scanner.Err() != nil {
			err = fmt.Errorf("cannot read the file after line %d: %w", file.number, scanner.Err())
		}
		if err != nil && !file.stopped {
			yield(store.Item{}, err)
		}
	}
}

type reader struct {
	secrets Secrets
	scanner *bufio.Scanner
	number  int
	text    []byte
	sum     hash.Hash // of the lines before text
	stopped bool
}

// next moves to the next line that is not blank.
func (r *reader) next() bool {
	if len(r.text) > 0 {
		r.sum.Write(r.text)
		r.sum.Write([]byte{'\n'})
	}
	for r.text = nil; len(r.text) == 0 && r.scanner.Scan(); r.number++ {
		r.text = bytes.TrimSpace(r.scanner.Bytes())
	}
	return len(r.text) > 0
}

func (r *reader) readHeader() error {
	if !r.next() {
		return errEmpty
	}
	var h header
	if err := json.Unmarshal(r.text, &h); h.Format == magic && h.Version > store.FormatVersion {
		return store.CheckFormat(h.Version)
	} else if err != nil && bytes.HasPrefix(r.text, []byte(`{"format":"`+magic)) {
		return r.unreadable()
	} else if h.Format != magic || h.Version < 1 {
		return errForeign
	}
	return nil
}

func (r *reader) readItems(yield func(store.Item, error) bool) error {
	var counts Counts
	var locked error // told last, since a damaged file does not open either
	for r.next() {
		var l line
		if json.Unmarshal(r.text, &l) != nil {
			return r.unreadable()
		}
		if l.End != nil {
			return cmp.Or(r.finish(*l.End, counts), locked)
		}
		opened := r.secrets.open(&l)
		item, ok := l.item()
		if !ok {
			return altered("line %d is neither a record nor a log entry", r.number)
		}
		if counts.Add(item); !opened && r.secrets.Unopened == nil {
			locked = ErrOtherKey
			continue
		} else if !opened {
			if r.secrets.Unopened(item); item.Record != nil && len(item.Record.Value) == 0 {
				continue // too long to have a masked form
			}
		}
		if r.stopped = !yield(item, nil); r.stopped {
			return nil
		}
	}
	return errCutOff
}

// unreadable explains a line that is not JSON.
func (r *reader) unreadable() error {
	if number := r.number; r.next() {
		return altered("line %d is not valid", number)
	}
	return errCutOff
}

func (r *reader) finish(end trailer, counts Counts) error {
	switch {
	case end.Counts != counts:
		return altered("it should hold %d records and %d log entries, but has %d and %d", end.Records, end.Entries, counts.Records, counts.Entries)
	case end.SHA256 != hex.EncodeToString(r.sum.Sum(nil)):
		return altered("its checksum does not match")
	case r.next():
		return altered("line %d follows its end", r.number)
	}
	return nil
}
