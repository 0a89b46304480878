package backup

import (
	"errors"
	"fmt"

	"nodbot/store"
	"nodbot/store/internal/intake"
)

// ErrOtherKey means that a file has encrypted values which none of the keys opens.
var ErrOtherKey = errors.New("the export's secrets are encrypted with another NODBOT_AUDIT_KEY than the one set here")

// Secrets keeps secrets out of a file. A value that holds one is written twice:
// with masks, to be read, and encrypted, to be restored. The zero Secrets hides nothing.
type Secrets struct {
	Keys store.Keys
	// Mask returns a value with its secrets masked, and whether it had any. key is empty for a log entry.
	Mask func(key string, value []byte) (masked []byte, found bool)
	// Unopened, if set, is told of each item that no key opens, which Read then yields with its masks.
	Unopened func(store.Item)
}

// hide returns what may be read of a line's value and, if that is not all, sets the line's encrypted one.
func (s Secrets) hide(l *line, value []byte) []byte {
	if s.Mask == nil {
		return value
	}
	masked, found := s.Mask(l.Key, value)
	if !found {
		return value
	}
	l.Encrypted = s.Keys[0].Seal(nil, nil, value, l.name())
	if len(masked) > intake.MaxValue {
		return nil // its masks are longer than its secrets, and no store would take it
	}
	return masked
}

// open puts a line's exact value in the place of the masked one, and reports whether it now has it.
func (s Secrets) open(l *line) bool {
	if l.Encrypted == nil {
		return true
	}
	for _, key := range s.Keys {
		if exact, err := key.Open(nil, nil, l.Encrypted, l.name()); err == nil {
			l.Base64 = exact
			return true
		}
	}
	return false
}

// name binds an encrypted value to its line, so that it opens on no other.
func (l line) name() []byte { return fmt.Appendf(nil, "export %d %s", l.Seq, l.Key) }
