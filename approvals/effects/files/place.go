// Package files tells what it means to list, read, search, write or delete a path.
// A path may be a glob, in which a segment ** stands for any folders, hidden ones too.
package files

import (
	"path"
	"slices"
	"strings"

	"nodbot/approvals/effects"
)

// MaxPath is the longest path that is judged, in bytes.
const MaxPath = 4096

// Place is where a call runs. Its paths are absolute, and need not exist on this machine.
type Place struct {
	// Cwd is empty where it is not known.
	Cwd string
	// Project is the folder in which a write is an edit. If empty, no write is.
	Project string
	// Home is guessed from Cwd if empty.
	Home string
	// Disk is nil where there are only the names to go by.
	Disk Disk
	// Reach, if set, collects the paths that are judged here.
	Reach *Reach
}

// HomeDir is what ~ stands for.
func (p Place) HomeDir() string {
	if p.Home != "" {
		return p.Home
	}
	steps := strings.SplitN(p.Cwd, "/", 4)
	if len(steps) > 2 && (steps[1] == "home" || steps[1] == "Users") {
		return strings.Join(steps[:3], "/")
	}
	if len(steps) > 1 && steps[1] == "root" {
		return "/root"
	}
	return "/home/~"
}

// Abs joins a path to Cwd, or is empty if it cannot. It keeps "..", which may follow a link.
func (p Place) Abs(file string) string {
	switch {
	case len(file) > MaxPath || strings.ContainsRune(file, 0):
		return ""
	case path.IsAbs(file):
		return file
	case !path.IsAbs(p.Cwd) || len(p.Cwd) > MaxPath:
		return ""
	}
	return p.Cwd + "/" + file
}

// Somewhere stands for the unknown folder in which a command starts on another machine.
const Somewhere = "/…"

// Show is a path as a card names it: relative to the project, if it is in it.
func (p Place) Show(file string) string {
	abs := p.Abs(file)
	if abs == "" {
		return file
	}
	abs = path.Clean(abs)
	if rest, ok := under(abs, p.Project); ok {
		return rest
	}
	if rest, ok := under(abs, Somewhere); ok {
		return rest
	}
	if strings.HasPrefix(p.Cwd, Somewhere) && !path.IsAbs(file) {
		return file // it has climbed out of a folder whose depth is not known
	}
	return abs
}

// Inside reports whether a path lies in the project, wherever its links lead.
func (p Place) Inside(file string) bool {
	ends, ok := p.ends(file)
	return ok && !slices.ContainsFunc(ends, func(end string) bool { return !p.holds(end) })
}

func (p Place) holds(end string) bool {
	if _, ok := under(end, p.Project); ok || p.Disk == nil || p.Project == "" {
		return ok
	}
	project, err := p.Disk.Resolve(p.Project)
	_, ok := under(end, project)
	return ok && err == nil
}

func under(file, dir string) (rest string, ok bool) {
	if !path.IsAbs(dir) {
		return "", false
	}
	if dir = path.Clean(dir); file == dir {
		return ".", true
	}
	return strings.CutPrefix(file, strings.TrimSuffix(dir, "/")+"/")
}

// ends lists all that a path may come to: itself, where it leads, and what it matches of note.
func (p Place) ends(file string) (ends []string, ok bool) {
	abs := p.Abs(file)
	if abs == "" {
		return nil, false
	}
	ends = []string{path.Clean(abs)}
	if p.Disk == nil || strings.HasPrefix(ends[0], "/dev/std") {
		return ends, true
	}
	starts := []string{abs}
	if isGlob(abs) {
		matches, err := p.Disk.Notable(abs)
		if err != nil {
			return ends, false
		}
		starts = append(starts, matches...)
	}
	for _, start := range starts {
		end, err := p.Disk.Resolve(start)
		if err != nil {
			return ends, false
		}
		ends = append(ends, path.Clean(start), end)
	}
	return slices.Compact(ends), true
}

// MayBeFlag reports whether a glob could expand to a word that starts with a dash.
func (p Place) MayBeFlag(glob string) bool {
	first, _, _ := strings.Cut(glob, "/")
	if first == "" || !strings.ContainsAny(first[:1], "-*?[") {
		return false
	}
	if p.Disk == nil || p.Abs(first) == "" {
		return true
	}
	matches, err := p.Disk.Notable(p.Abs(first))
	return err != nil || slices.ContainsFunc(matches, isDashed)
}

func isDashed(file string) bool { return strings.HasPrefix(path.Base(file), "-") }

func (p Place) part(effect effects.Set, action effects.Action, file string) effects.Part {
	return effects.Part{Effects: effect, Action: action, Targets: []string{p.Show(file)}}
}

// List judges looking at a path's name, size or entries.
func (p Place) List(file string) effects.Part {
	p.Note(file, false)
	return p.part(effects.Read, effects.Look, file)
}

// Read judges reading a file's content.
func (p Place) Read(file string) effects.Part {
	part := p.ReadAny(file)
	if part.Effects == effects.Read && path.Ext(file) == "" && bareValues.spell(split(file)) {
		return effects.Doubt(effects.MayReveal, p.Show(file))
	}
	return part
}

// ReadAny is Read for a name that may well be a folder's.
func (p Place) ReadAny(file string) effects.Part {
	if dir, filter, deep := strings.Cut(file, "/**/"); deep {
		return p.Search(dir+"/", Search{Hidden: true, Filters: []string{filter}})
	}
	p.Note(file, false)
	ends, ok := p.ends(file)
	if !ok && NamesCredential(file) {
		return p.part(effects.Read|effects.Secret, effects.Reveal, file)
	}
	for _, end := range ends {
		segments := split(end)
		if isCredential(segments) {
			return p.part(effects.Read|effects.Secret, effects.Reveal, end)
		}
		ok = ok && !opaque.match(segments)
	}
	if !ok {
		return effects.Doubt(effects.Dynamic, file)
	}
	if slices.ContainsFunc(ends, p.mayHoldLogin) {
		return effects.Doubt(effects.MayReveal, p.Show(file))
	}
	return p.List(file)
}

var settingsExtensions = []string{
	"", ".json", ".yml", ".yaml", ".toml", ".conf", ".config", ".cfg", ".ini", ".xml", ".properties", ".db",
	".cnf", ".dat", ".sqlite", ".plist", ".local",
}

// mayHoldLogin also reports any program's settings in the home folder, since no list could name all that keep a token there.
func (p Place) mayHoldLogin(end string) bool {
	if maybeCredentials.spell(split(path.Base(end))) {
		return true
	}
	rest, inHome := under(end, p.HomeDir())
	if !inHome {
		rest, inHome = under(end, Place{Cwd: end}.HomeDir()) // another user's
	}
	if !inHome || rest == "." || rest[0] != '.' || p.holds(end) && p.ordinaryProject() {
		return false
	}
	extension := path.Ext(strings.TrimPrefix(fold(path.Base(rest)), "."))
	return (isGlob(extension) || slices.Contains(settingsExtensions, extension)) && !plainSettings.spell(split(rest))
}
