package turn

import (
	"strings"
	"testing"

	"nodbot/approvals/tools"
)

func TestAFileJustPastTheLimitIsOnlyCounted(t *testing.T) {
	large := make([]byte, 8<<20+1)
	got := describeFiles([]tools.File{{Name: "large", Data: large}, {Name: "fits", Data: large[1:]}})
	if !strings.Contains(got, "[fits") || strings.Contains(got, "[large") || !strings.Contains(got, "1 file") {
		t.Errorf("the model is told %q", got)
	}
}
