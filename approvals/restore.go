package approvals

import (
	"encoding/json"
	"fmt"
	"iter"
	"time"

	"nodbot/approvals/policy"
	"nodbot/store"
)

// Distrust adapts a backup for import. It may be older than what has happened since,
// so grants, autos, votes and the console's links and sign-ins are dropped. A call that
// waited is marked as restored, and one that was allowed as claimed: it then ends as
// unknown, and is never sent.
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
			if call.State == Pending {
				call.Restored, call.Votes = true, nil
			} else if call.State == Approved || call.State == Running {
				call.State, call.Detail = Running, "the store was restored from a backup that was made before it had ended"
			}
		})
	case sessions.Holds(r.Key):
		return rewrite(r, func(s *sessionState) { dropPermissions(&s.Scope) })
	case chats.Holds(r.Key):
		return rewrite(r, dropPermissions)
	case r.Key == string(global):
		return rewrite(r, func(s *globalState) { dropPermissions(&s.Scope); s.BoostUntil = time.Time{} })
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

func dropPermissions(scope *policy.Scope) {
	scope.Grants, scope.TriageUntil = nil, time.Time{}
	for tool, setting := range scope.Levels {
		setting.Counted, setting.Uses = setting.Level == policy.Auto, 0
		scope.Levels[tool] = setting
	}
}
