package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

// Apply has a new process start in the namespace.
func (n Namespace) Apply(attr *syscall.SysProcAttr) {
	switch n {
	case MountNamespace:
		attr.Cloneflags = unix.CLONE_NEWNS
	case UserNamespace:
		attr.Cloneflags, attr.AmbientCaps = unix.CLONE_NEWNS|unix.CLONE_NEWUSER, []uintptr{unix.CAP_SYS_ADMIN}
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}}
	}
}

// Confine calls start on a thread whose children are held to the rules. It is for a process that
// exists for this alone and, if the rules have Mounts, was started in the kernel's namespace.
// lost is called if a hidden path has been replaced and cannot be hidden again.
func (r Rules) Confine(start func() error, lost func(error)) error {
	if !r.Kernel.Hides() {
		return start()
	}
	// This process keeps its privileges, so the program must not get into its memory.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	r.Hidden = append(r.Hidden, disks()...)
	if r.Mounts() {
		if err := r.mount(lost); err != nil {
			return fmt.Errorf("nodbot's files cannot be hidden from it: %w", err)
		}
	}
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // for good: the thread ends with the goroutine
		for _, step := range []func() error{dropPrivileges, r.landlock, r.filterCalls} {
			if err := step(); err != nil {
				done <- fmt.Errorf("it cannot be confined: %w", err)
				return
			}
		}
		done <- start()
	}()
	return <-done
}

// disks are the devices through which root could read any file.
func disks() (paths []string) {
	if os.Geteuid() != 0 {
		return nil
	}
	entries, _ := os.ReadDir("/dev")
	for _, entry := range entries {
		if entry.Type() == fs.ModeDevice {
			paths = append(paths, "/dev/"+entry.Name())
		}
	}
	return paths
}

// dropPrivileges gives up those that lead around a mount or into another process, and any way to gain more.
func dropPrivileges() error {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(&header, &held[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	kept := held
	for _, c := range []int{
		unix.CAP_SYS_ADMIN, unix.CAP_SYS_PTRACE, unix.CAP_SYS_MODULE, unix.CAP_SYS_RAWIO, unix.CAP_SYS_BOOT,
		unix.CAP_DAC_READ_SEARCH, unix.CAP_MKNOD, unix.CAP_BPF, unix.CAP_PERFMON, unix.CAP_CHECKPOINT_RESTORE,
	} {
		set, bit := &kept[c/32], uint32(1)<<(c%32)
		set.Effective, set.Permitted, set.Inheritable = set.Effective&^bit, set.Permitted&^bit, set.Inheritable&^bit
	}
	if kept == held {
		return nil // the systemd unit refuses the call
	}
	return os.NewSyscallError("capset", unix.Capset(&header, &kept[0]))
}
