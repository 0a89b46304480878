package store

import "sync"

const (
	// recentBytes is the size of each of recent's two generations.
	recentBytes    = 512 << 10
	maxRecentValue = 16 << 10
	// recordOverhead is about what a map spends on an entry.
	recordOverhead = 128
)

// recent holds the records that this process has lately read or written. Any of them
// may be out of date, so they serve only as guesses, which a commit then checks.
type recent struct {
	mu         sync.Mutex
	young, old map[string]Record
	youngBytes int
}

func (r *recent) get(key string) (Record, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	record, found := r.young[key]
	if !found {
		if record, found = r.old[key]; found {
			r.add(record)
		}
	}
	return record, found
}

func (r *recent) put(record Record) {
	if len(record.Value) > maxRecentValue {
		r.forget(record.Key)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.add(record)
}

func (r *recent) add(record Record) {
	if r.young == nil || r.youngBytes > recentBytes {
		r.young, r.old, r.youngBytes = map[string]Record{}, r.young, 0
	}
	r.young[record.Key] = record
	r.youngBytes += len(record.Key) + cap(record.Value) + recordOverhead
}

func (r *recent) forget(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.young, key)
	delete(r.old, key)
}

// wrote notes a commit's writes. Its revision is zero if it failed or did not tell.
func (r *recent) wrote(writes []Write, revision Revision) {
	for _, w := range writes {
		switch {
		case revision == 0:
			r.forget(w.Key)
		case w.Value == nil:
			r.put(Record{Key: w.Key})
		default:
			r.put(Record{Key: w.Key, Value: w.Value, Revision: revision})
		}
	}
}
