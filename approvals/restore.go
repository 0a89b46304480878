package approvals

import (
	"encoding/json"
	"fmt"
	"iter"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// Distrust adapts a backup for import. It may be older than what has happened since,
// so grants, counted autos and the console's links and sign-ins are dropped, and a call
// that was allowed is marked as claimed: it then ends as unknown, and is never sent.
func Distrust(items iter.Seq2[store.Item, error]) iter.Seq2[store.Item, error] {
	return func(yield func(store.Item, error) bool) {
		for item, err := range items {
			if err == nil && item.Record != nil {
				record := *item.Record
				if links.Holds(record.Key) || signIns.Holds(record.Key) {
					continue
				}
				record.Value, err = distrust(record)
				item.Record = &record
			}
			if !yield(item, err) {
				return
			}
		}
	}
}

func distrust(r store.Record) ([]byte, error) {
	switch {
	case calls.Holds(r.Key):
		return rewrite(r, func(call *Call) {
			if call.State == Approved || call.State == Running {
				call.State, call.Detail = Running, "the store was restored from a backup that was made before it had ended"
			}
		})
	case sessions.Holds(r.Key):
		return rewrite(r, func(s *sessionState) { dropCounted(&s.Scope) })
	case chats.Holds(r.Key):
		return rewrite(r, dropCounted)
	case r.Key == string(global):
		return rewrite(r, func(s *globalState) { dropCounted(&s.Scope) })
	}
	return r.Value, nil
}

func rewrite[T any](r store.Record, change func(*T)) ([]byte, error) {
	var value T
	if err := json.Unmarshal(r.Value, &value); err != nil {
		return nil, fmt.Errorf("the backup's record %s is damaged: %w", r.Key, err)
	}
	change(&value)
	return json.Marshal(value)
}

func dropCounted(scope *policy.Scope) {
	scope.Grants = nil
	for tool, setting := range scope.Levels {
		setting.Uses = 0
		scope.Levels[tool] = setting
	}
}
