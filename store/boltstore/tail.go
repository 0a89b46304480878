package boltstore

import "os"

// fillAhead is how much of the tail is filled at a time.
const fillAhead = 256 << 10

// tail is the part of the file that bbolt has yet to use, and leaves as a hole. A commit that
// writes into a hole also has to sync the file system's own records of its new blocks.
// Filling it ahead does that once for many commits.
type tail struct {
	file   *os.File
	filled int64
}

// fill writes zeros after the used bytes. The caller holds bbolt's write lock, and has written no page yet.
func (t *tail) fill(used int64) {
	if t.filled-used >= fillAhead/4 {
		return
	}
	info, err := t.file.Stat()
	if err != nil {
		return
	}
	if from, to := max(t.filled, used), min(used+fillAhead, info.Size()); from < to {
		// A full disk is for the commit to report, and only if it has no room itself.
		_, _ = t.file.WriteAt(make([]byte, to-from), from)
		t.filled = to
	}
}
