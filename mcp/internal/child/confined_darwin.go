package child

import (
	"os/exec"
	"slices"
	"sync"

	"nodbot/mcp/internal/sandbox"
)

// Kernel finds out what this machine enforces. Inside another sandbox that is nothing.
var Kernel = sync.OnceValue(func() sandbox.Kernel {
	trial := sandbox.Rules{Write: []string{sandbox.Everything}, Hidden: []string{"/var/empty"}}
	return sandbox.Kernel{Seatbelt: exec.Command(sandbox.SeatbeltProgram, append(trial.SeatbeltArgs(), "/usr/bin/true")...).Run() == nil}
})

// Narrows is Kernel().Narrows().
func Narrows() bool { return Kernel().Narrows() }

func startConfined(cmd *exec.Cmd, rules sandbox.Rules, _ string) (release func(), err error) {
	if _, err := exec.LookPath(cmd.Path); err != nil {
		return nil, err
	}
	if rules.Kernel.Seatbelt {
		cmd.Args = slices.Concat([]string{sandbox.SeatbeltProgram}, rules.SeatbeltArgs(), []string{cmd.Path}, cmd.Args[1:])
		cmd.Path = sandbox.SeatbeltProgram
	}
	return startGuarded(cmd)
}
