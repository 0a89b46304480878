package calls

import (
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/redact"
)

// MaskRecord masks the secrets in any record of the store, and reports whether it had any. The
// masked form is what a restore without the key gets, so a call whose arguments changed says so.
func MaskRecord(redactor *redact.Redactor, key string, value []byte) ([]byte, bool) {
	var exact args.Value
	// A result's files stand in a row, and are found by their lengths.
	if strings.HasPrefix(key, string(resultFiles)) || exact.UnmarshalJSON(value) != nil {
		return redactor.StoredBytes(value)
	}
	masked, found := redactor.Stored(exact)
	if !found {
		return value, false
	}
	was, _ := exact.Get("args")
	if now, _ := masked.Get("args"); Records.Holds(key) && !now.Equal(was) {
		masked = masked.With("masked", args.Value{Kind: args.Bool, Text: "true"})
	}
	return []byte(masked.JSON()), true
}
