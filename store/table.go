package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Table is a key prefix under which values of one type are stored as JSON.
// A * in it stands for the id. Such tables keep the values of one id side by side,
// where one page of bbolt's can take them all, and cannot be scanned.
type Table[T any] string

func (t Table[T]) key(id string) string {
	before, after, _ := strings.Cut(string(t), "*")
	return before + id + after
}

// Holds reports whether a raw key, such as one in a backup, belongs to the table.
func (t Table[T]) Holds(key string) bool {
	before, after, _ := strings.Cut(string(t), "*")
	return strings.HasPrefix(key, before) && strings.HasSuffix(key, after)
}

// Row is a value with its id in the table.
type Row[T any] struct {
	ID    string
	Value T
}

// Get returns the value, or the zero value and false. Either way, the
// transaction commits only if that is still so.
func (t Table[T]) Get(tx *Tx, id string) (T, bool) {
	data := tx.get(t.key(id))
	if data == nil {
		var zero T
		return zero, false
	}
	return t.decode(tx, id, data), true
}

// Bytes is Get without the decoding. What it returns is shared, and must not be changed.
func (t Table[T]) Bytes(tx *Tx, id string) []byte { return tx.get(t.key(id)) }

// Put stores a value.
func (t Table[T]) Put(tx *Tx, id string, value T) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		tx.Fail(fmt.Errorf("encode %s: %w", t.key(id), err))
		return
	}
	tx.writes[t.key(id)] = bytes.TrimSpace(data.Bytes())
}

// Delete removes a value, if there is one.
func (t Table[T]) Delete(tx *Tx, id string) { tx.writes[t.key(id)] = nil }

// Scan returns the rows whose ids lie in r. The commit does not check a scan:
// a decision that rests on one must first Get a key that every insert changes.
func (t Table[T]) Scan(tx *Tx, r Range) []Row[T] {
	if strings.Contains(string(t), "*") {
		tx.Fail(fmt.Errorf("the table %s cannot be scanned", string(t)))
	}
	r.From, r.To = string(t)+r.From, string(t)+r.To
	var rows []Row[T]
	for _, record := range tx.scan(r) {
		id := strings.TrimPrefix(record.Key, string(t))
		rows = append(rows, Row[T]{ID: id, Value: t.decode(tx, id, record.Value)})
	}
	return rows
}

func (t Table[T]) decode(tx *Tx, id string, data []byte) T {
	var value T
	if err := json.Unmarshal(data, &value); err != nil {
		tx.Fail(fmt.Errorf("stored value %s is damaged: %w", t.key(id), err))
	}
	return value
}

// SortableTime spells t so that byte order is time order. Times before
// 1970, the zero time among them, sort first, and those after 2262 last.
func SortableTime(t time.Time) string {
	return fmt.Sprintf("%019d", max(0, t.Sub(time.Unix(0, 0)).Nanoseconds()))
}

// Rewrite changes the value in a raw record of the table.
func (t Table[T]) Rewrite(r Record, change func(*T)) ([]byte, error) {
	var value T
	if err := json.Unmarshal(r.Value, &value); err != nil {
		return nil, fmt.Errorf("the record %s is damaged: %w", r.Key, err)
	}
	change(&value)
	return json.Marshal(value)
}
