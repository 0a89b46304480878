package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The system calls are made here because go-landlock restricts every thread,
// and the thread that renews the covers has to stay free.

const (
	accessList = unix.LANDLOCK_ACCESS_FS_READ_DIR
	accessRead = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | accessList
	// accessWrite leaves out making devices, which is never allowed.
	accessWrite = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_MAKE_DIR |
		unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO |
		unix.LANDLOCK_ACCESS_FS_MAKE_SYM | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	accessDevices = unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR
	accessOfFile  = unix.LANDLOCK_ACCESS_FS_EXECUTE | unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
)

// LandlockVersion is zero where there is no Landlock.
func LandlockVersion() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

// handled says what Landlock is to refuse unless a rule allows it.
func (r Rules) handled() (attr unix.LandlockRulesetAttr) {
	version := r.Kernel.Landlock
	if version >= landlockScopes && !r.Signals {
		attr.Scoped |= unix.LANDLOCK_SCOPE_SIGNAL
	}
	if version >= landlockScopes && !r.Sockets {
		attr.Scoped |= unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
	}
	// Any ruleset keeps it out of other processes. One about files would also keep it from
	// making a sandbox of its own, and at version 1 from moving a file to another folder.
	if version == 0 || r.Mounts() && r.writesAnywhere() && (attr.Scoped != 0 || version < landlockRefer) {
		return attr
	}
	attr.Handled_access_fs = accessRead | accessWrite | accessDevices
	if version < landlockRefer {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if version < landlockTruncate {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if version < landlockSockets || r.Sockets {
		attr.Handled_access_fs &^= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	}
	return attr
}

func (r Rules) landlock() error {
	attr := r.handled()
	if attr == (unix.LandlockRulesetAttr{}) {
		return nil
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return os.NewSyscallError("landlock_create_ruleset", errno)
	}
	defer unix.Close(int(fd))

	hidden, fixed := r.Hidden, r.Fixed
	if r.Mounts() {
		hidden, fixed = nil, nil
	}
	for _, grant := range []struct {
		access        uint64
		paths, except []string
	}{
		{accessRead, r.Read, slices.Concat(hidden, r.Unreadable)},
		{accessRead, r.Write, hidden},
		{accessWrite, r.Write, slices.Concat(hidden, fixed)},
	} {
		g := newGrant(fd, grant.access&attr.Handled_access_fs, grant.except)
		for _, path := range ends(grant.paths) {
			if !withinAny(path, g.except) {
				g.allow(path)
			}
		}
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

type inode struct{ device, number uint64 }

func inodeOf(stat *unix.Stat_t) inode { return inode{uint64(stat.Dev), stat.Ino} } //nolint:unconvert // its type depends on the processor

// grant gives one kind of access, with exceptions. Landlock only allows,
// so a folder on the way to an exception has its entries allowed one by one.
type grant struct {
	ruleset uintptr
	access  uint64
	except  []string
	onWay   map[string]bool // true for an exception itself
	// A rule sticks to a file under all of its names, so these get none by another.
	barred map[inode]bool
}

func newGrant(ruleset uintptr, access uint64, except []string) grant {
	g := grant{ruleset, access, ends(except), map[string]bool{}, map[inode]bool{}}
	for _, step := range ways(except) {
		g.onWay[step], g.onWay["/"] = false, false
		if stat := new(unix.Stat_t); unix.Lstat(step, stat) == nil {
			g.barred[inodeOf(stat)] = true
		}
	}
	for _, end := range g.except {
		g.onWay[end] = true
	}
	return g
}

func (g grant) allow(path string) {
	switch excepted, onWay := g.onWay[path]; {
	case !onWay:
		g.addRule(path, g.access)
	case !excepted && isFolder(path):
		g.addRule(path, g.access&accessList)
		entries, _ := os.ReadDir(path) // what cannot be listed stays closed
		for _, entry := range entries {
			g.allow(filepath.Join(path, entry.Name()))
		}
	}
}

// addRule passes over what has gone or takes no rule, which then stays closed.
func (g grant) addRule(path string, access uint64) {
	fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	defer unix.Close(fd)
	var stat unix.Stat_t
	if unix.Fstat(fd, &stat) != nil || g.barred[inodeOf(&stat)] && access != accessList {
		return
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		access &= accessOfFile
	}
	if rule := (unix.LandlockPathBeneathAttr{Allowed_access: access, Parent_fd: int32(fd)}); access != 0 {
		_, _, _ = unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, g.ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	}
}
