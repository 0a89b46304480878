// Package backup writes a store to a file and reads it back, in constant memory.
//
// The file is JSON Lines: a header, one line for each item, and a trailer with
// counts and a checksum. Read yields an error unless the whole file is as
// Export wrote it, line endings and a byte order mark aside, so a Restore that
// it feeds takes all of a backup or none.
package backup

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"time"
	"unicode/utf8"

	"nodbot/store"
)

const magic = "nodbot-export"

// Counts says how much a backup holds.
type Counts struct {
	Records int `json:"records"`
	Entries int `json:"entries"`
}

type header struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	Time    time.Time `json:"time"`
}

// line is any line after the header. Key, Seq, LastSeq or End says which kind.
type line struct {
	Key    string    `json:"key,omitzero"`
	Seq    uint64    `json:"seq,omitzero"`
	Time   time.Time `json:"time,omitzero"`
	Value  string    `json:"value,omitzero"`
	Base64 []byte    `json:"base64,omitzero"` // a value that is not UTF-8
	// Encrypted is the exact value, where the one above has masks.
	Encrypted []byte   `json:"encrypted,omitzero"`
	LastSeq   *uint64  `json:"last_seq,omitzero"`
	End       *trailer `json:"end,omitzero"`
}

type trailer struct {
	Counts
	// SHA256 covers every line before the trailer, each ended by one line feed.
	SHA256 string `json:"sha256"`
}

// Export is that of the zero Secrets, for a stream that no file keeps.
func Export(ctx context.Context, b store.Backend, w io.Writer) (Counts, error) {
	return Secrets{}.Export(ctx, b, w)
}

// Export writes the store as it was at one instant, while commits go on.
// If it fails, what it wrote has no trailer, and Read refuses it.
func (s Secrets) Export(ctx context.Context, b store.Backend, w io.Writer) (Counts, error) {
	var counts Counts
	buffered, sum := bufio.NewWriterSize(w, 64<<10), sha256.New()
	encoder := json.NewEncoder(io.MultiWriter(buffered, sum))
	encoder.SetEscapeHTML(false)
	failed := func(err error) (Counts, error) { return Counts{}, fmt.Errorf("cannot write the export: %w", err) }

	if err := encoder.Encode(header{Format: magic, Version: store.FormatVersion, Time: b.Now().UTC()}); err != nil {
		return failed(err)
	}
	for item, err := range b.Snapshot(ctx) {
		if err != nil {
			return Counts{}, fmt.Errorf("cannot read the store: %w", err)
		}
		counts.Add(item)
		if err := encoder.Encode(s.lineOf(item)); err != nil {
			return failed(err)
		}
	}
	if err := encoder.Encode(line{End: &trailer{Counts: counts, SHA256: hex.EncodeToString(sum.Sum(nil))}}); err != nil {
		return failed(err)
	}
	if err := buffered.Flush(); err != nil {
		return failed(err)
	}
	return counts, nil
}

// Add counts an item.
func (c *Counts) Add(item store.Item) {
	switch {
	case item.Record != nil:
		c.Records++
	case item.Entry != nil:
		c.Entries++
	}
}

func (s Secrets) lineOf(item store.Item) line {
	l := line{LastSeq: item.LastSeq}
	var value []byte
	switch {
	case item.Record != nil:
		l.Key, value = item.Record.Key, item.Record.Value
	case item.Entry != nil:
		l.Seq, l.Time, value = item.Entry.Seq, item.Entry.Time, item.Entry.Value
	}
	if value = s.hide(&l, value); utf8.Valid(value) {
		l.Value = string(value)
	} else {
		l.Base64 = value
	}
	return l
}

func (l line) item() (item store.Item, ok bool) {
	value := l.Base64
	if value == nil {
		value = []byte(l.Value)
	}
	switch {
	case l.Key != "":
		return store.Item{Record: &store.Record{Key: l.Key, Value: value}}, true
	case l.Seq != 0:
		return store.Item{Entry: &store.LogEntry{Seq: l.Seq, Time: l.Time, Value: value}}, true
	}
	return store.Item{LastSeq: l.LastSeq}, l.LastSeq != nil
}
