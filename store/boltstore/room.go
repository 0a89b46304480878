package boltstore

import "os"

const roomStep = 256 << 10

// room keeps zeros written past the pages in use. bbolt leaves a hole there,
// and a sync that fills a hole also waits for the file system's journal.
type room struct {
	file  *os.File // bbolt's own, which it closes
	ready int64
}

func (r *room) open(path string, flag int, mode os.FileMode) (_ *os.File, err error) {
	r.file, err = os.OpenFile(path, flag, mode)
	return r.file, err
}

// keep needs the write lock, and the size of the pages in use.
func (r *room) keep(used int64) {
	if r.ready < used+roomStep/4 {
		r.ready = max(r.ready, used)
		_, _ = r.file.WriteAt(make([]byte, roomStep), r.ready) // a commit that lacks room says so itself
		r.ready += roomStep
	}
}
