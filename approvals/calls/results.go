package calls

import (
	"bytes"
	"fmt"
	"slices"

	"nodbot/approvals/tools"
	"nodbot/store"
)

// Results holds the calls' results, by id. Reading one checks nothing of who asks.
var Results resultTable

type resultTable struct{}

// storedResult leaves its files' bytes to one blob, in which they stand in a row. Format 1 kept them in Files.
type storedResult struct {
	tools.Result
	FileSizes []int `json:"file_sizes,omitempty"`
}

const (
	results     store.Table[storedResult] = "call/*/result"
	resultFiles store.Blobs               = "result-files/"
)

func (resultTable) Put(tx *store.Tx, id string, result tools.Result) {
	stored := storedResult{Result: result}
	stored.Files = slices.Clone(result.Files)
	var parts [][]byte
	for i, file := range result.Files {
		parts, stored.FileSizes, stored.Files[i].Data = append(parts, file.Data), append(stored.FileSizes, len(file.Data)), nil
	}
	if results.Put(tx, id, stored); len(parts) > 0 {
		resultFiles.Put(tx, id, bytes.Join(parts, nil))
	}
}

// Get returns a result whose files' bytes are shared, and must not be changed.
func (resultTable) Get(tx *store.Tx, id string) (tools.Result, bool) {
	stored, found := results.Get(tx, id)
	if len(stored.FileSizes) == 0 {
		return stored.Result, found
	}
	data := resultFiles.Get(tx, id)
	if data == nil && slices.Max(stored.FileSizes) > 0 {
		return tools.Result{}, false // it was removed between the two reads
	}
	for i, size := range stored.FileSizes {
		if size < 0 || size > len(data) || i >= len(stored.Files) {
			tx.Fail(fmt.Errorf("the stored files of call %s are damaged", id))
			break
		}
		stored.Files[i].Data, data = data[:size:size], data[size:]
	}
	return stored.Result, found
}

func (resultTable) Delete(tx *store.Tx, id string) {
	results.Delete(tx, id)
	resultFiles.Delete(tx, id)
}
