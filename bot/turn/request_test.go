package turn

import (
	"testing"
)

func TestAttachedText(t *testing.T) {
	for data, want := range map[string]string{
		"\xef\xbb\xbfa,b":               "a,b",
		"\xff\xfea\x00b\x00":            "ab",
		"name;city\nAnn;Z\xfcrich":      "name;city\nAnn;Z\ufffdrich",
		"PK\x03\x04\x00\x00 an archive": "",
		"\xff\xd8\xff\xe0 a photo":      "",
	} {
		if got, err := decodeText([]byte(data)); got != want || (err != nil) != (want == "") {
			t.Errorf("%q became %q, %v", data, got, err)
		}
	}
}
