package audit

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"nodbot/store"
)

// position is the last entry that a mirror holds.
type position struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
}

// Mirror appends to a JSON Lines file the entries that it lacks. A hidden file beside it
// keeps the position across rotation. A crash can repeat entries in a new file, but not skip any.
func (l *Log) Mirror(ctx context.Context, path string) error {
	if err := l.mirror(ctx, path); err != nil {
		return fmt.Errorf("copy the audit log to %s: %w", path, err)
	}
	return nil
}

func (l *Log) mirror(ctx context.Context, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	line, torn, size, err := lastLine(file)
	if err != nil {
		return err
	}
	positionPath := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".position")
	saved, err := os.ReadFile(positionPath)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var last position
	const opening = `{"seq":`
	if size == int64(len(torn)) {
		_ = json.Unmarshal(saved, &last) // without one, all is copied again
	} else if json.Unmarshal(line, &last) != nil || last.Seq == 0 {
		return errNotMirror
	}
	if start := bytes.Trim(torn, "\x00"); !bytes.HasPrefix([]byte(opening), start[:min(len(start), len(opening))]) {
		return errNotMirror
	}
	lacking, err := l.after(ctx, last)
	if err != nil {
		return err
	}

	out, since := bufio.NewWriter(file), last.Time
	err = Each(l.Read(ctx, lacking), func(e Entry) error {
		if lacking.After == 0 && !e.Time.After(since) {
			return nil
		}
		var next bytes.Buffer
		if err := writeLine(&next, e, time.UTC); err != nil {
			return err
		}
		// Finish a torn line if possible: shippers read a file that shrank all over again.
		rest, continues := bytes.CutPrefix(next.Bytes(), torn)
		if !continues {
			if err := file.Truncate(size - int64(len(torn))); err != nil {
				return err
			}
		}
		last, torn = position{e.Seq, e.Time}, nil
		_, err := out.Write(rest)
		return err
	})
	if err := cmp.Or(err, out.Flush()); err != nil {
		return err
	}
	data, err := json.Marshal(last)
	if err != nil || bytes.Equal(data, saved) {
		return err
	}
	if err := cmp.Or(file.Sync(), os.WriteFile(positionPath+".new", data, 0o600)); err != nil {
		return err
	}
	return os.Rename(positionPath+".new", positionPath)
}

var errNotMirror = errors.New("it is not a plain file of audit entries; give audit.file a path of its own")

// after goes by time if the store has no such entry, as when it was restored from an older export.
func (l *Log) after(ctx context.Context, last position) (Filter, error) {
	if last.Seq == 0 {
		return Filter{}, nil
	}
	page, err := l.page(ctx, store.LogRange{After: last.Seq - 1, Limit: 1})
	if len(page) == 1 && (page[0].Seq > last.Seq || decode(page[0]).Time.Equal(last.Time)) {
		return Filter{After: last.Seq}, nil
	}
	return Filter{Since: last.Time}, err
}

// lastLine returns the last whole line, what follows it, and the file's size.
func lastLine(file *os.File) (line, torn []byte, size int64, err error) {
	info, err := file.Stat()
	if err != nil {
		return nil, nil, 0, err
	}
	size = info.Size()
	for length := int64(4 << 10); length <= 1<<20 && info.Mode().IsRegular(); length *= 4 {
		data := make([]byte, min(length, size))
		if _, err := file.ReadAt(data, size-int64(len(data))); err != nil && !errors.Is(err, io.EOF) {
			return nil, nil, 0, err
		}
		end := bytes.LastIndexByte(data, '\n') + 1
		start := bytes.LastIndexByte(data[:max(end-1, 0)], '\n') + 1
		if start > 0 || length >= size {
			return data[start:end], data[end:], size, nil
		}
	}
	return nil, nil, 0, errNotMirror
}
