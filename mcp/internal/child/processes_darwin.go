package child

import "golang.org/x/sys/unix"

func processes() []processInfo {
	entries, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []processInfo
	for _, e := range entries {
		all = append(all, processInfo{pid: int(e.Proc.P_pid), parent: int(e.Eproc.Ppid), group: int(e.Eproc.Pgid)})
	}
	return all
}
