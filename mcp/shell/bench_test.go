package shell

import (
	"os/exec"
	"testing"

	"nodbot/approvals/effects"
	"nodbot/mcp/internal/child"
	"nodbot/mcp/internal/sandbox"
)

// BenchmarkCommand sets what confinement costs beside starting a bare shell.
func BenchmarkCommand(b *testing.B) {
	root := b.TempDir()
	s := shell{root, sandbox.Rules{Kernel: child.Kernel(), Read: []string{sandbox.Everything}, Write: []string{root}, Network: true}}
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			if err := exec.Command("bash", "--norc", "-c", "true").Run(); err != nil {
				b.Fatal(err)
			}
		}
	})
	for _, does := range []effects.Set{effects.Read, effects.Unknown} {
		b.Run(does.String(), func(b *testing.B) {
			for b.Loop() {
				if text, ok := s.run(WithCall(b.Context(), Call{Effects: does}), "true"); !ok {
					b.Fatal(text)
				}
			}
		})
	}
}
