package sandbox

import (
	"fmt"
	"slices"
	"strings"
)

// SeatbeltProgram confines a program on macOS.
const SeatbeltProgram = "/usr/bin/sandbox-exec"

// SeatbeltArgs are its arguments before the program's name. In a profile the last rule that
// matches holds. Paths are passed as parameters, so none is ever read as part of the profile.
func (r Rules) SeatbeltArgs() []string {
	var args []string
	profile := []string{"(version 1)", "(allow default)"}
	rule := func(verdict, filter string, paths []string) {
		for _, path := range paths {
			name := fmt.Sprint("P", len(args)/2)
			args = append(args, "-D", name+"="+path)
			profile = append(profile, fmt.Sprintf("(%s (%s (param %q)))", verdict, filter, name))
		}
	}
	profile = append(profile, "(deny file-read-data file-write*)", `(allow file-read-data (literal "/") (subpath "/dev/fd"))`, `(allow file-write-data (subpath "/dev/fd"))`)
	rule("allow file-read-data", "subpath", ends(r.Read))
	rule("deny file-read-data", "subpath", ends(r.Unreadable))
	rule("allow file-read-data file-write*", "subpath", ends(r.Write))
	rule("deny file-write-unlink", "literal", ways(slices.Concat(r.Hidden, r.Fixed)))
	rule("deny file-write*", "subpath", ends(r.Fixed))
	rule("deny file-read-data file-write*", "subpath", ends(r.Hidden))
	if !r.Network {
		profile = append(profile, "(deny network*)")
	}
	rule("deny network-outbound", "subpath", ends(r.Hidden))
	// Another process's environment is one sysctl away.
	profile = append(profile, `(deny sysctl-read (sysctl-name-prefix "kern.procargs"))`, "(deny mach-priv-task-port)")
	if !r.Signals {
		profile = append(profile, "(deny signal)", "(allow signal (target same-sandbox))")
	}
	return append(args, "-p", strings.Join(profile, "\n"), "--")
}
