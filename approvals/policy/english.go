package policy

import "fmt"

// Count spells a number with its noun: "1 call", "5 calls".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
