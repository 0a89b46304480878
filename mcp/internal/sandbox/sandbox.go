// Package sandbox has the kernel limit what a program and its children can reach.
//
// On Linux, mounts in a namespace of its own cover what is hidden, which costs the program
// nothing else. Landlock holds it to named folders and away from other processes. Where
// namespaces are refused Landlock hides as well, by allowing all that lies beside a hidden
// path; nothing can then be made directly in a folder on the way to one.
// On macOS, sandbox-exec does it all.
package sandbox

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Everything is the folder that holds all others.
const Everything = "/"

// Rules say what a program may reach. Paths are absolute, and need not exist.
type Rules struct {
	Kernel Kernel

	// Read and Write are the files and folders that it may use. Write implies Read.
	Read, Write []string
	// Hidden paths are neither read nor changed, and Fixed ones not changed, wherever they lie.
	Hidden, Fixed []string
	// Unreadable paths are left out of Read.
	Unreadable []string
	// ReadOnly also bars changes to modes, owners and times.
	ReadOnly bool

	Network bool
	Sockets bool // it may connect to Unix sockets outside Write
	Signals bool // it may signal processes that it did not start
}

// Kernel is what a machine can enforce. The zero value enforces nothing.
type Kernel struct {
	Landlock  int // the version of its interface
	Namespace Namespace
	Seatbelt  bool // macOS's sandbox-exec
}

// Namespace is the way to get mounts of one's own.
type Namespace int

// The ways.
const (
	NoNamespace    Namespace = iota
	MountNamespace           // takes root's privileges
	UserNamespace
)

// The first versions of Landlock that know of these.
const (
	landlockRefer    = 2
	landlockTruncate = 3
	landlockScopes   = 6
	landlockSockets  = 9
)

// Hides reports whether Hidden is enforced.
func (k Kernel) Hides() bool { return k != Kernel{} }

// Narrows reports whether all rules are enforced.
func (k Kernel) Narrows() bool { return k.Landlock > 0 || k.Seatbelt }

// String says what is enforced, and at what cost.
func (k Kernel) String() string {
	const hidden = "started servers cannot reach nodbot's config, .env, data or memory"
	landlock := fmt.Sprintf("Landlock %d", k.Landlock)
	if k.Landlock < landlockScopes {
		landlock += ", which lets signals through"
	}
	switch {
	case k.Seatbelt:
		return hidden + " (sandbox-exec)"
	case !k.Hides():
		return "this machine offers neither Landlock nor namespaces, so started servers can read .env and the store"
	case k.Landlock == 0:
		return hidden + " (mount namespace); without Landlock, signals get through and nothing can be held to named folders"
	case k.Namespace == NoNamespace:
		return hidden + " (" + landlock + "); " + besideHidden
	}
	return hidden + " (mount namespace and " + landlock + ")"
}

const besideHidden = "this machine refuses namespaces, so nothing can be made, removed or replaced directly in a folder that holds nodbot's own files, or above it; use a subfolder"

// Mounts reports whether the program gets a mount namespace. One that only reads is better
// off without: it sees the machine's real mounts, sizes and owners.
func (r Rules) Mounts() bool {
	return r.Kernel.Namespace != NoNamespace && (!r.ReadOnly || r.Kernel.Landlock == 0)
}

func (r Rules) writesAnywhere() bool { return slices.Contains(r.Write, Everything) }

// Narrow reports whether the rules ask for more than hiding.
func (r Rules) Narrow() bool { return !r.writesAnywhere() || !r.Network }

var (
	refusal = regexp.MustCompile(`(?i)\b(EACCES|EPERM|EROFS|EBUSY)\b|permission denied|not permitted|read-only file system|resource busy|no new privileges`)
	// othersRefusal is a database's or a remote host's. Blaming the sandbox would only get it turned off.
	othersRefusal = regexp.MustCompile(`(?i)permission denied (for |to |\((publickey|password))`)
	noNetwork     = regexp.MustCompile(`(?i)EAI_AGAIN|ENOTFOUND|could not resolve|name resolution|fetch failed`)
	// wrongOwner is how ssh and sudo take root's files in a user namespace.
	wrongOwner = regexp.MustCompile(`(?i)bad owner|owned by uid`)
	// gitMeetsCover is how git takes the device that stands in a hidden file's place.
	gitMeetsCover = regexp.MustCompile(`unsupported file type|can only add regular files`)
)

// Explain returns the limits that may lie behind a program's complaint, or "" if it tells of no refusal.
func (r Rules) Explain(complaint string) string {
	if r.Mounts() && gitMeetsCover.MatchString(complaint) {
		return "nodbot's sandbox may be the cause: git cannot read nodbot's config and .env. Name the other files, or keep these two out of the repository or in .gitignore."
	}
	ownersDiffer := r.Mounts() && r.Kernel.Namespace == UserNamespace && wrongOwner.MatchString(complaint)
	refused := refusal.MatchString(othersRefusal.ReplaceAllString(complaint, "")) || !r.Network && noNetwork.MatchString(complaint)
	if !r.Kernel.Hides() || !refused && !ownersDiffer {
		return ""
	}
	limits := []string{"nodbot's config, .env and data, other processes and sudo are out of reach"}
	switch {
	case !r.Kernel.Narrows():
	case r.ReadOnly:
		limits = append(limits, "a command that only reads can change no file and read no credential, unless sandbox.read names that file")
	case !r.writesAnywhere() && len(r.Write) > 0 && slices.Contains(r.Read, Everything):
		limits = append(limits, "it may write only in "+strings.Join(r.Write, ", "))
	case !r.writesAnywhere():
		limits = append(limits, "only the folders that the server's settings name are open to it")
	}
	if !r.Network {
		limits = append(limits, "it has no network")
	}
	if ownersDiffer {
		limits = append(limits, "other users' files, root's too, show as nobody's")
	}
	if !r.Mounts() && !r.ReadOnly && !r.Kernel.Seatbelt {
		limits = append(limits, besideHidden)
	}
	return "nodbot's sandbox may be the cause: " + strings.Join(limits, "; ") + ". The server's sandbox key changes that."
}
