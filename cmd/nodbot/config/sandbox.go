package config

import (
	"path/filepath"
	"slices"
	"strings"

	"nodbot/approvals/policy/match"
	"nodbot/mcp"
)

// asSandbox takes false, or a block in which what is not named is barred. One that names no folders bars none.
func (s *server) asSandbox() value {
	box, network := &s.Sandbox, false
	keys := table{
		{"read", asList(&box.Read, (*node).path), "Files and folders that it may read, beside what any program needs to start."},
		{"write", asList(&box.Write, (*node).path), "Those that it may also change."},
		{"network", asFlag(&network, false), "Let it use the network."},
	}
	return value{either(flagShape, keys.shape()), func(n *node) {
		switch {
		case n.absent():
		case n.kind == scalar:
			box.Off = !parse(n.shownInChanges(), true, parseFlag)
		default:
			f := keys.read(n)
			box.Narrow, box.Offline = f["read"] != nil || f["write"] != nil || len(f) == 0, !network
			if slices.ContainsFunc(slices.Concat(box.Read, box.Write), func(path string) bool { return strings.Contains(path, "*") }) {
				n.fail("this takes no wildcards; name each folder, which stands for all below it")
			}
		}
	}}
}

// confine keeps nodbot's own files from a server on this machine.
func (s *server) confine(f fields) {
	l := s.loader
	if s.PerSession && s.Transport == mcp.BuiltIn {
		f["per_session"].fail("a built-in server keeps nothing between calls; remove this key")
	}
	if !s.Starts() && !f["sandbox"].absent() {
		f["sandbox"].fail("this is only for a server with a command, and for builtin: shell; remove it")
	}
	if s.Transport.Remote() {
		return
	}
	s.Hidden, s.DataDir = []string{l.Path, filepath.Join(l.Dir, envFile), l.Env.DataDir}, l.Env.DataDir
	if s.Starts() && s.needsDataDir() {
		s.DataDir = filepath.Join(l.Env.DataDir, "control")
		s.Hidden = append(s.Hidden[:2], s.DataDir, filepath.Join(l.Env.DataDir, "nodbot.db"), l.Env.KeyFile())
	}
	for _, own := range []string{l.Audit.File, l.ProgramsDir} {
		if own != "" {
			s.Hidden = append(s.Hidden, own)
		}
	}
	if s.Enabled && s.Sandbox.Off {
		f["sandbox"].warn("the sandbox of %s is off, so it can read .env and the store; remove this key unless you trust it with both", s.Name)
	}
	if s.Unbacked() {
		every, _ := match.ParsePattern("*")
		s.guard.MustConfirm = append(s.guard.MustConfirm, every)
		if s.Enabled {
			f["builtin"].warn("the kernel does not confine %s, so each of its commands asks; it needs its sandbox on, and Linux 5.13 or later with Landlock", s.Name)
		}
	}
}

// needsDataDir reports whether the data folder is shared with the server's own work, and so cannot be hidden whole.
func (s *server) needsDataDir() bool {
	home, _ := s.loader.getenv("HOME")
	return slices.ContainsFunc(slices.Concat([]string{s.Dir, s.Root, s.Command, home}, s.Args), func(path string) bool {
		return strings.HasPrefix(path+"/", s.loader.Env.DataDir+"/")
	})
}
