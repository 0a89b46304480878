package child

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"nodbot/mcp/internal/sandbox"
)

// confine starts cmd under the rules, widened by what it takes to start at all.
func confine(cmd *exec.Cmd, rules sandbox.Rules) (release func(), err error) {
	if cmd.Err != nil {
		return nil, cmd.Err
	}
	getenv := func(name string) string {
		for _, entry := range slices.Backward(cmd.Env) {
			if key, value, _ := strings.Cut(entry, "="); strings.EqualFold(key, name) {
				return value
			}
		}
		return ""
	}
	if rules.Narrow() && rules.Kernel.Narrows() {
		read, write := sandbox.Needs(cmd.Path, cmd.Args[1:], cmd.Dir, getenv)
		if !slices.Contains(rules.Read, sandbox.Everything) {
			rules.Read = slices.Concat(rules.Read, read)
		}
		rules.Write = slices.Concat(rules.Write, write, sandbox.Devices)
	}
	rules.PrepareHome(getenv("HOME"))

	temp := ""
	if rules.NeedsTemp(cmp.Or(getenv("TMPDIR"), "/tmp")) {
		// On a full disk there is none, and that is when a command is needed most.
		if temp, err = os.MkdirTemp("", "nodbot-sandbox"); err == nil {
			cmd.Env, rules.Write = append(cmd.Env, "TMPDIR="+temp), append(slices.Clip(rules.Write), temp)
		}
	}
	_, unfit := exec.LookPath(cmd.Path)
	ended, err := startConfined(cmd, rules, temp)
	if err != nil {
		removeTemp(temp)
		if why := rules.Explain(err.Error()); why != "" && unfit == nil {
			err = fmt.Errorf("%s; %s", err.Error(), why)
		}
		return nil, err
	}
	return func() { ended(); removeTemp(temp) }, nil
}

func removeTemp(temp string) {
	if temp != "" {
		_ = os.RemoveAll(temp) // what stays is the system's to clear
	}
}
