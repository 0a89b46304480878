package redact_test

import (
	"strings"
	"testing"

	"nodbot/approvals/redact"
)

func TestDiffMasksAKeyWithoutItsFirstLine(t *testing.T) {
	body, checksum := strings.Repeat("aB3/xY7+", 8), strings.Repeat("0a1b2c3d", 8)
	tests := []struct{ name, diff, want string }{
		{"the middle", "@@ -5,2 +5,2 @@\n " + body + "\n-" + body + "\n+  " + body, "@@ -5,2 +5,2 @@\n ***\n-***\n+  ***"},
		{"the end", " " + body + "\n dGFpbA==\n -----END PRIVATE KEY-----\n+port: 1", " ***\n ***\n -----END PRIVATE KEY-----\n+port: 1"},
		{"a checksum stays", "+" + checksum, "+" + checksum},
		{"a command stays", "+reboot\n -----END PRIVATE KEY-----", "+reboot\n -----END PRIVATE KEY-----"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if got := redact.New().Diff(tt.diff); got != tt.want {
				t.Errorf("got\n%s\nwant\n%s", got, tt.want)
			}
		})
	}
}

func TestARowWithATokenAlsoHasItsPasswordMasked(t *testing.T) {
	const header, rest = "user,password,note\n", ",swordfish," + github
	hunks := redact.Hunks("@@ -2 +2 @@\n-dev"+rest+"\n+lead"+rest, header+"dev"+rest, header+"lead"+rest)
	if got := redact.New().Diff(hunks); got != "@@ -2 +2 @@\n-dev,***,***\n+lead,***,***" {
		t.Errorf("got\n%s", got)
	}
}
