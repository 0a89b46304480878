// Package sql tells what SQL text does, without running it.
package sql

// Judge returns what text does, in order. The result is never empty.
func Judge(text string) []Statement {
	return []Statement{{Effect: Unknown, Text: text}}
}
