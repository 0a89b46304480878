package sandbox

import (
	"strings"
	"testing"
)

func TestOnlyItsOwnRefusalsAreBlamedOnTheSandbox(t *testing.T) {
	for _, tt := range []struct {
		complaint string
		network   bool
		want      string
	}{
		{"EACCES: permission denied, open '.env'", true, "out of reach"},
		{"ERROR: permission denied for table orders", true, ""},
		{"git@example.com: Permission denied (publickey).", true, ""},
		{"TypeError: filePermissions is not a function", true, ""},
		{"Could not resolve host: typo.example", true, ""},
		{"TypeError: fetch failed", false, "it has no network"},
		{"error: nodbot.yaml: unsupported file type", true, "git cannot read nodbot's config"},
		{"Bad owner or permissions on /etc/ssh/ssh_config.d/proxy.conf", true, "show as nobody's"},
	} {
		r := Rules{Kernel: Kernel{Landlock: 6, Namespace: UserNamespace}, Write: []string{Everything}, Network: tt.network}
		if got := r.Explain(tt.complaint); !strings.Contains(got, tt.want) || tt.want == "" && got != "" {
			t.Errorf("%q is explained as %q", tt.complaint, got)
		}
	}
}
