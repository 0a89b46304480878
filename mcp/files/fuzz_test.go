package files

import (
	"strings"
	"testing"
)

func FuzzReplaceOnce(f *testing.F) {
	f.Add("a\r\nb\r\nc\n", "a\nb", "x\ny")
	f.Fuzz(func(t *testing.T, content, oldText, newText string) {
		got, err := replaceOnce(content, oldText, newText)
		bare := strings.NewReplacer("\r", "").Replace
		if want := strings.Replace(unixLines(content), unixLines(oldText), newText, 1); err == nil && bare(got) != bare(want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
