package config

import "github.com/goccy/go-yaml/token"

// The YAML parser's time grows with the square of a mapping's keys and of the
// empty values, and its memory with the length of each key above each value.
const (
	maxKeys        = 5000
	maxEmptyValues = 5000
	maxKeyLength   = 256
)

// checkShape refuses, before parsing, what would take the parser long.
func (l *loader) checkShape(tokens token.Tokens) {
	type block struct{ column, keys int }
	var blocks []block
	brackets, empty := 0, 0
	for _, t := range tokens {
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(brackets-1, 0)
		case token.SequenceEntryType, token.MappingKeyType, token.MappingValueType:
			b := block{column: t.Position.Column}
			if t.Type == token.MappingValueType && t.Prev != nil {
				b = block{t.Prev.Position.Column, 1}
				if len(t.Prev.Value) > maxKeyLength {
					l.giveUp(t.Position.Line, "this key is longer than %d bytes; shorten it", maxKeyLength)
				}
			}
			if lacksValue(t, b.column) {
				empty++
			}
			if brackets > 0 {
				break
			}
			for len(blocks) > 0 && blocks[len(blocks)-1].column >= b.column {
				if last := blocks[len(blocks)-1]; last.column == b.column {
					b.keys += last.keys
				}
				blocks = blocks[:len(blocks)-1]
			}
			if blocks = append(blocks, b); b.keys > maxKeys {
				l.giveUp(t.Position.Line, "this mapping has more than %d keys; use fewer", maxKeys)
			}
		}
		if empty > maxEmptyValues {
			l.giveUp(t.Position.Line, "more than %d values are empty; remove them", maxEmptyValues)
		}
		if brackets+len(blocks) > 2*maxDepth {
			l.tooDeep(t.Position.Line)
		}
		if l.broken {
			return
		}
	}
}

// lacksValue reports whether nothing follows the dash or colon t of an entry that starts at column.
func lacksValue(t *token.Token, column int) bool {
	next := t.Next
	if next == nil || next.Type == token.CollectEntryType || next.Type == token.MappingEndType {
		return true
	}
	if t.Type == token.MappingValueType && next.Type == token.SequenceEntryType {
		column-- // a key's list may stand in the key's own column
	}
	return next.Position.Line > t.Position.Line && next.Position.Column <= column
}
