package mcp

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"nodbot/mcp/internal/child"
	"nodbot/mcp/internal/sandbox"
)

// Sandbox limits a command, or the shell. The zero value hides Server.Hidden and no more.
type Sandbox struct {
	Off bool
	// Narrow holds it to Read and Write, and to what any program needs to start.
	// The shell always has its root, and reads everywhere unless Read says where.
	Narrow      bool
	Read, Write []string
	Offline     bool
}

// Enforced says in words what this machine does about started servers, and whether that is all of it.
func Enforced() (text string, whole bool) {
	return child.Kernel().String(), child.Kernel().Narrows()
}

// Starts reports whether the server runs programs on this machine.
func (s Server) Starts() bool { return s.Transport == Stdio || s.Shell }

// Unbacked reports whether the server is a shell whose commands the kernel does not hold to their effects.
func (s Server) Unbacked() bool { return s.Shell && (s.Sandbox.Off || !child.Narrows()) }

func (s Server) rules() sandbox.Rules {
	all, box := []string{sandbox.Everything}, s.Sandbox
	r := sandbox.Rules{Read: all, Write: all, Network: !box.Offline, Sockets: true, Signals: s.Shell}
	if box.Off {
		return r
	}
	r.Kernel = child.Kernel()
	if self, err := os.Executable(); err == nil {
		r.Fixed = []string{self}
	}
	for _, path := range s.Hidden {
		switch info, err := os.Stat(path); {
		case sandbox.Within(path, "/dev") && !sandbox.Within(path, "/dev/shm"), sandbox.Within(path, "/proc"):
			// Such as /dev/stdout, which is another file to each process.
		case err == nil && info.IsDir() && path != s.DataDir:
			r.Fixed = append(r.Fixed, path) // Python's virtual environments are often called .env
		default:
			r.Hidden = append(append(r.Hidden, path), copiesOf(path)...)
		}
	}
	switch {
	case s.Shell && r.Kernel.Narrows():
		if r.Write = append([]string{s.Root}, box.Write...); len(box.Read) > 0 {
			r.Read = box.Read
		}
	case box.Narrow && !s.Shell:
		r.Read, r.Write, r.Sockets = box.Read, box.Write, false
	}
	return r
}

// copiesOf finds what editors and people leave beside a file, such as .env~, .env.swp and nodbot.yaml.bak.
func copiesOf(path string) (copies []string) {
	entries, _ := os.ReadDir(filepath.Dir(path)) // what we cannot list, a server cannot either
	copied := regexp.MustCompile(`(?i)^[.#]?` + regexp.QuoteMeta(filepath.Base(path)) + `(~|#|[ ._-](sw[a-p]|bak|backup|old|orig|save|copy|\d).*)$`)
	for _, entry := range entries {
		if entry.Type().IsRegular() && copied.MatchString(entry.Name()) {
			copies = append(copies, filepath.Join(filepath.Dir(path), entry.Name()))
		}
	}
	return copies
}

// confine returns the rules to start a program under.
func (m *member) confine() (sandbox.Rules, error) {
	rules := m.server.rules()
	if box := m.server.Sandbox; (box.Narrow || box.Offline) && !rules.Kernel.Narrows() {
		return rules, errors.New("this machine has no Landlock, so it cannot be held to its sandbox settings; use Linux 5.13 or later with Landlock turned on, or remove them")
	}
	if rules.Mounts() {
		m.pool.placeholders.make(m.server)
	}
	return rules, nil
}

// placeholders stand in for hidden paths that do not exist. A mount needs something
// to cover, and without one a server could make the .env that nodbot reads next.
type placeholders struct {
	mu   sync.Mutex
	made []string
}

// make leaves alone what it cannot make, for a server cannot either.
func (p *placeholders) make(s Server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, path := range s.Hidden {
		p.add(path, path == s.DataDir)
	}
}

func (p *placeholders) add(path string, folder bool) {
	if _, err := os.Lstat(path); !os.IsNotExist(err) {
		return
	}
	p.add(filepath.Dir(path), true)
	if folder && os.Mkdir(path, 0o700) == nil {
		p.made = append(p.made, path)
	} else if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		file.Close()
		p.made = append(p.made, path)
	}
}

// remove takes away those that are still empty.
func (p *placeholders) remove() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, path := range slices.Backward(p.made) {
		if info, err := os.Lstat(path); err == nil && (info.IsDir() || info.Size() == 0) {
			_ = os.Remove(path) // a folder that is in use stays
		}
	}
	p.made = nil
}

// explainRefusal names the sandbox where it may lie behind a server's complaint.
func (m *member) explainRefusal(complaint string) string {
	if m.server.Transport != Stdio {
		return ""
	}
	return m.server.rules().Explain(complaint)
}
