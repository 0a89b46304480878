package files

import (
	"encoding/json"
	"fmt"
	"sync"
)

// Filter narrows what one call may come upon inside the folders that it names.
// Its test gets an entry's absolute path, and the argument that led there.
type Filter func(tool string, arguments json.RawMessage) (reaches func(argument, path string) bool)

// forCall asks the filter only once a call walks a folder.
func (f Filter) forCall(tool string, args arguments) func(argument, path string) bool {
	if f == nil {
		return func(string, string) bool { return true }
	}
	test := sync.OnceValue(func() func(string, string) bool {
		encoded, _ := json.Marshal(args) // they were decoded from JSON
		return f(tool, encoded)
	})
	return func(argument, path string) bool { return test()(argument, path) }
}

func errHoldsBarred(name string) error {
	return fmt.Errorf("%s holds something that the policy keeps from this call; name the other files one by one", name)
}
