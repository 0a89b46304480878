package match

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path"
	"slices"
	"sync"

	"golang.org/x/sys/unix"
)

// watch asks inotify directly. The kernel queues an event before the change's own system call
// returns, so an empty queue proves that nothing changed. fsnotify delivers events later, and cannot.
type watch struct {
	mu             sync.Mutex
	events, mounts int                        // file descriptors
	names          map[uint32]map[string]bool // by their folder's watch
	changes        uint64
	buffer         [16 << 10]byte
}

// theWatch is nil if the kernel gives none.
var theWatch = sync.OnceValue(func() *watch {
	events, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	mounts, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		_ = unix.Close(events)
		return nil
	}
	return &watch{events: events, mounts: mounts, names: map[uint32]map[string]bool{}, changes: 1}
})

const zfsMagic = 0x2fc12fc1

// ownDisks are the file systems that only this kernel changes.
var ownDisks = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
	unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic,
}

// watchName reports whether watchedChanges will count the making, moving or removal of a file.
func watchName(file string) bool {
	w := theWatch()
	folder, name := path.Split(file)
	var disk unix.Statfs_t
	if w == nil || unix.Statfs(folder, &disk) != nil || !slices.Contains(ownDisks, uint32(disk.Type)) {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	id, err := unix.InotifyAddWatch(w.events, folder, unix.IN_CREATE|unix.IN_DELETE|unix.IN_MOVE|unix.IN_ONLYDIR)
	if err != nil {
		return false
	}
	if w.names[uint32(id)] == nil {
		w.names[uint32(id)] = map[string]bool{}
	}
	w.names[uint32(id)][foldText(name)] = true // a folder may ignore letter case
	return true
}

// watchedChanges is above zero, and has grown if a watched name or a mount has changed.
func watchedChanges() uint64 {
	w := theWatch()
	if w == nil {
		return 1
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if changed, err := unix.Poll([]unix.PollFd{{Fd: int32(w.mounts), Events: unix.POLLPRI}}, 0); changed != 0 || err != nil {
		w.changes++
	}
	for {
		n, err := unix.Read(w.events, w.buffer[:])
		if err != nil {
			if !errors.Is(err, unix.EAGAIN) {
				w.changes++
			}
			return w.changes
		}
		w.count(w.buffer[:n])
	}
}

// count reads events as struct inotify_event lays them out: wd, mask, cookie, len, and the name.
func (w *watch) count(events []byte) {
	for len(events) > 0 {
		id, mask := binary.NativeEndian.Uint32(events), binary.NativeEndian.Uint32(events[4:])
		end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
		name := string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00"))
		// An event with no name says that the queue overflowed, or that a folder is gone.
		if name == "" || w.names[id][foldText(name)] {
			w.changes++
		}
		if mask&unix.IN_IGNORED != 0 {
			delete(w.names, id)
		}
		events = events[end:]
	}
}
