package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// mount covers the hidden paths, and keeps them covered.
func (r Rules) mount(lost func(error)) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_SLAVE, ""); err != nil {
		return os.NewSyscallError("mount", err)
	}
	events, err := unix.InotifyInit1(unix.IN_CLOEXEC)
	if err != nil {
		return fmt.Errorf("%w; raise the sysctl fs.inotify.max_user_instances", os.NewSyscallError("inotify", err))
	}
	if err := pin(ways(slices.Concat(r.Hidden, r.Fixed)), ends(r.Hidden), ends(r.Write)); err != nil {
		return err
	}
	c := covers{rules: r, events: events, made: map[string]fs.FileInfo{}}
	if err := c.renew(); err != nil {
		return err
	}
	go func() { lost(c.keep()) }()
	return nil
}

// pin keeps the folders and links on the way from being renamed or removed, by mounting
// something on each. The kernel refuses that wherever in the namespace the mount is, so it is
// made in a copy of the tree, under a hidden folder: in place it would stop files moving past it.
func pin(way, hidden, writable []string) error {
	stage := ""
	if i := slices.IndexFunc(hidden, isFolder); i >= 0 {
		stage = hidden[i]
	}
	way = slices.DeleteFunc(way, func(step string) bool {
		_, err := os.Lstat(step)
		return err != nil || withinAny(step, hidden) || !withinAny(filepath.Dir(step), writable) || unix.Access(filepath.Dir(step), unix.W_OK) != nil
	})
	if len(way) > 0 && stage != "" {
		if err := bind("/", stage, unix.MS_REC); err != nil {
			return err
		}
	}
	for _, step := range slices.Backward(way) {
		var err error
		switch folder := isFolder(step); {
		case stage != "" && folder:
			err = os.NewSyscallError("mount", unix.Mount("nodbot", stage+step, "tmpfs", unix.MS_RDONLY, ""))
		case stage != "":
			err = bind(os.DevNull, stage+step, 0)
		case folder:
			err = bind(step, step, unix.MS_REC)
		default:
			err = bind(step, step, 0)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// bind mounts one path on another, and follows neither if it is a link.
func bind(source, target string, flags uintptr) error {
	var paths [2]string
	for i, path := range []string{source, target} {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			return &fs.PathError{Op: "open", Path: path, Err: err}
		}
		defer unix.Close(fd)
		paths[i] = "/proc/self/fd/" + strconv.Itoa(fd)
	}
	if err := unix.Mount(paths[0], paths[1], "", unix.MS_BIND|flags, ""); err != nil {
		return &fs.PathError{Op: "mount", Path: target, Err: err}
	}
	return nil
}

// bindReadOnly also bars opening the source if it is a device, even for root.
func bindReadOnly(source, target string) error {
	var state unix.Statfs_t
	if err := errors.Join(unix.Statfs(source, &state), bind(source, target, 0)); err != nil {
		return err
	}
	locked := uintptr(state.Flags) & (unix.MS_NOEXEC | unix.MS_NOSUID) // a user namespace may not lift these
	return os.NewSyscallError("mount", unix.Mount("", target, "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|unix.MS_NODEV|locked, ""))
}

// covers are the mounts over hidden and fixed paths. One falls off when its file is
// replaced from outside, as an editor does on saving.
type covers struct {
	rules  Rules
	events int
	made   map[string]fs.FileInfo
}

func (c covers) keep() error {
	for buffer := make([]byte, 4096); ; {
		if _, err := unix.Read(c.events, buffer); err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		if err := c.renew(); err != nil {
			return err
		}
	}
}

func (c covers) renew() error {
	for _, path := range slices.Concat(c.rules.Hidden, c.rules.Fixed) {
		end, way := follow(path)
		for _, step := range way {
			// The busy folders above are left alone: only an operator can replace what is pinned.
			if step == end || !isFolder(step) {
				if _, err := unix.InotifyAddWatch(c.events, filepath.Dir(step), unix.IN_CREATE|unix.IN_MOVED_TO); errors.Is(err, unix.ENOSPC) {
					return errors.New("no more folders can be watched; raise the sysctl fs.inotify.max_user_watches")
				}
			}
		}
		if err := c.cover(end, slices.Contains(c.rules.Hidden, path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (c covers) cover(path string, hide bool) error {
	info, err := os.Lstat(path)
	switch {
	case err != nil, os.SameFile(info, c.made[path]):
		return nil // out of anyone's reach, or covered
	case !hide:
		err = bindReadOnly(path, path)
	case info.IsDir():
		err = os.NewSyscallError("mount", unix.Mount("nodbot", path, "tmpfs", unix.MS_RDONLY, "mode=500"))
	default:
		// Libraries that load .env pass over what is no regular file, and fail on one that they cannot read.
		err = bindReadOnly(os.DevNull, path)
	}
	if err != nil {
		return err
	}
	// If the file was replaced again meanwhile, what is there now must not pass for the cover.
	if c.made[path] = info; hide && info.IsDir() {
		c.made[path], _ = os.Lstat(path)
	} else if hide {
		c.made[path], _ = os.Lstat(os.DevNull)
	}
	return nil
}
