package browsertest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"nodbot/cmd/nodbot/testkit/browsertest"
)

// recorder keeps the errors that would fail a test.
type recorder struct {
	testing.TB
	errors *strings.Builder
}

func (r recorder) Errorf(format string, args ...any) { fmt.Fprintf(r.errors, format+"\n", args...) }

func TestAPagesFaultsFailTheTest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Security-Policy", "style-src 'none'")
		fmt.Fprint(w, `<!doctype html><style>p {}</style><script>console.log("chatter"); console.error("logged"); throw "thrown"</script>`)
	}))
	defer server.Close()
	var errors strings.Builder
	t.Run("a faulty page", func(t *testing.T) {
		page := browsertest.Open(recorder{t, &errors}, server.URL)
		page.Allow("expected")
		browsertest.Eval[bool](page, `console.error("expected"), true`)
	})
	for text, want := range map[string]bool{"Content Security Policy": true, "logged": true, "thrown": true, "chatter": false, "expected": false} {
		if strings.Contains(errors.String(), text) != want {
			t.Errorf("%q reported: want %t, in:\n%s", text, want, &errors)
		}
	}
}
