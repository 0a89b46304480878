package sandbox

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Offsets into what a filter is shown of a system call.
const (
	callNumber       = 0
	callArchitecture = 4
	callArguments    = 16
)

const (
	x32Calls  = 0x40000000
	amd64Open = 2
)

var (
	architectures = map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64, "riscv64": unix.AUDIT_ARCH_RISCV64}

	attributeCalls = []uint32{
		unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
		unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT, unix.SYS_FILE_SETATTR,
		unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT,
	}
	// chmod, chown, lchown, utime, utimes and futimesat, which newer processors never had.
	amd64AttributeCalls = []uint32{90, 92, 94, 132, 235, 261}
)

type filter []bpf.Instruction

func fail(errno unix.Errno) bpf.Instruction {
	return bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(errno)}
}

func (f *filter) refuse(errno unix.Errno, calls ...uint32) {
	for _, call := range calls {
		*f = append(*f, bpf.LoadAbsolute{Off: callNumber, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: call, SkipFalse: 1}, fail(errno))
	}
}

// refuseIf refuses a call by some bits of one argument.
func (f *filter) refuseIf(call, argument, mask uint32, test bpf.JumpTest, value uint32) {
	*f = append(*f,
		bpf.LoadAbsolute{Off: callNumber, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: call, SkipFalse: 4},
		bpf.LoadAbsolute{Off: callArguments + 8*argument, Size: 4}, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: mask},
		bpf.JumpIf{Cond: test, Val: value, SkipFalse: 1}, fail(unix.EACCES))
}

// filterCalls refuses what the rules bar and Landlock does not see.
func (r Rules) filterCalls() error {
	var f filter
	amd64 := runtime.GOARCH == "amd64"
	switch {
	case !r.Network && !r.Sockets && r.Kernel.Landlock < landlockSockets:
		f.refuse(unix.EACCES, unix.SYS_SOCKET)
	case !r.Network:
		f.refuseIf(unix.SYS_SOCKET, 0, ^uint32(0), bpf.JumpNotEqual, unix.AF_UNIX)
	}
	if r.ReadOnly {
		if f.refuse(unix.EROFS, attributeCalls...); amd64 {
			f.refuse(unix.EROFS, amd64AttributeCalls...)
		}
		f.refuseIf(unix.SYS_IOCTL, 1, ^uint32(0), bpf.JumpEqual, unix.FS_IOC_SETFLAGS)
	}
	if r.handled().Handled_access_fs != 0 && r.Kernel.Landlock < landlockTruncate {
		f.refuse(unix.EACCES, unix.SYS_TRUNCATE)
		f.refuse(unix.ENOSYS, unix.SYS_OPENAT2)
		for _, mode := range []uint32{unix.O_RDONLY, unix.O_ACCMODE} { // neither asks for writing
			if f.refuseIf(unix.SYS_OPENAT, 2, unix.O_ACCMODE|unix.O_TRUNC, bpf.JumpEqual, mode|unix.O_TRUNC); amd64 {
				f.refuseIf(amd64Open, 1, unix.O_ACCMODE|unix.O_TRUNC, bpf.JumpEqual, mode|unix.O_TRUNC)
			}
		}
	}
	if len(f) == 0 {
		return nil
	}
	f.refuse(unix.ENOSYS, unix.SYS_IO_URING_SETUP) // its operations pass no filter
	return f.install()
}

func (f filter) install() error {
	architecture, known := architectures[runtime.GOARCH]
	if !known {
		return fmt.Errorf("system calls cannot be filtered on %s; set sandbox: false", runtime.GOARCH)
	}
	// Under another architecture the same calls have other numbers.
	program, err := bpf.Assemble(append(append(filter{
		bpf.LoadAbsolute{Off: callArchitecture, Size: 4}, bpf.JumpIf{Cond: bpf.JumpEqual, Val: architecture, SkipTrue: 1}, fail(unix.ENOSYS),
		bpf.LoadAbsolute{Off: callNumber, Size: 4}, bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Calls, SkipTrue: 1}, fail(unix.ENOSYS),
	}, f...), bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}))
	if err != nil {
		return err
	}
	code := unix.SockFprog{Len: uint16(len(program)), Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0]))}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&code))); errno != 0 {
		return os.NewSyscallError("seccomp", errno)
	}
	return nil
}
