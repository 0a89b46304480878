package child

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
)

func processes() []processInfo {
	entries, _ := os.ReadDir("/proc")
	var all []processInfo
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The line reads "pid (name) state parent group ...", and the name may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		p, state := processInfo{pid: pid}, ""
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent, &p.group); err == nil {
			all = append(all, p)
		}
	}
	return all
}
