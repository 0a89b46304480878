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
func (p Place) List(file string) effects.Part { return p.part(effects.Read, effects.Look, file) }

// Read judges reading a file's content.
func (p Place) Read(file string) effects.Part {
	if dir, filter, deep := strings.Cut(file, "/**/"); deep {
		return p.Search(dir+"/", Search{Hidden: true, Filters: []string{filter}})
	}
	ends, ok := p.ends(file)
	if NamesCredential(file) && !ok {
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
	return p.List(file)
}

// Write judges creating a file or changing it. A plain write outside the project has a shape.
func (p Place) Write(file string) effects.Part {
	switch file {
	case "/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2":
		return effects.Part{}
	}
	ends, ok := p.ends(file)
	if !ok || strings.Contains(file, "**") {
		return effects.Doubt(effects.Dynamic, file)
	}
	part := p.part(effects.Edit, effects.Write, file)
	for _, end := range ends {
		segments := split(end)
		if p.runsLater(end, segments) || isCredential(segments) || opaque.match(segments) || splitsIntoCredential(end) {
			part = p.part(effects.Change, effects.Write, end)
			part.Cause = effects.Cause{Kind: effects.RunsLater, Subject: part.Targets[0]}
			return part
		}
		if !p.holds(end) && (len(ends) == 1 || end != ends[0] || p.Disk == nil) {
			part = p.part(effects.Change, effects.Write, end)
			part.Cause = effects.Cause{Kind: effects.OutsideProject, Subject: end}
		}
	}
	if !isGlob(file) {
		part.Shape = "write " + p.reach(part.Targets[0])
	}
	return part
}

// runsLater also holds for a name that starts with a dash, which a glob later turns into a flag.
func (p Place) runsLater(end string, segments []segment) bool {
	// A project may itself lie in a hidden folder, as an agent's worktree does.
	if rest, ok := under(end, p.Project); ok && p.ordinaryProject() {
		segments = split("project/" + rest)
	} else if rest, ok := under(end, p.HomeDir()); ok && rest != "." && rest[0] == '.' {
		return true
	}
	return runLater.match(segments) || slices.ContainsFunc(segments, func(s segment) bool { return s.text[0] == '-' && p.holds(end) })
}

// splitsIntoCredential reports a name such as "a .env b.txt", which xargs would take for three.
func splitsIntoCredential(file string) bool {
	return strings.ContainsAny(file, " \t\n") && slices.ContainsFunc(strings.Fields(file), NamesCredential)
}

// ordinaryProject is false for a project so wide, or so placed, that it holds settings.
func (p Place) ordinaryProject() bool {
	segments := split(p.Project)
	_, holdsHome := under(p.HomeDir(), p.Project)
	return !holdsHome && !homes.match(segments) && !runLater.leadTo(segments) &&
		(!runLater.match(segments) || strings.Contains(p.Project, "/worktrees/"))
}

// reach is how far Always goes for a write: to the files beside it in a folder for work, else to it alone.
func (p Place) reach(file string) string {
	dir := path.Dir(file)
	rest, inHome := under(dir, p.HomeDir())
	if _, inTemp := under(dir, "/tmp"); inTemp || inHome && rest != "." {
		return dir + "/*"
	}
	return file
}

// Delete judges deleting a path.
func (p Place) Delete(file string) effects.Part { return p.part(effects.Destroy, effects.Delete, file) }

// Copy judges copying a file, or a folder with all that it holds, to a path or into it.
func (p Place) Copy(from, to string, tree bool) effects.Part {
	part := p.Write(to)
	if inside := p.Write(to + "/" + path.Base(from)); part.Effects != 0 &&
		(inside.Effects.Gravest() > part.Effects.Gravest() || inside.Cause.Kind == effects.RunsLater && part.Cause.Kind != effects.RunsLater) {
		part = inside
	}
	part.Shape = ""
	if !tree {
		part.Add(p.Read(from))
		return part
	}
	part.Add(p.carry(from))
	// What a folder holds lands under new names, which cannot be told from here.
	if !p.Inside(from) || path.Base(from) == "." || p.Show(to) == "." {
		part.Add(effects.Doubt(effects.Dynamic, from))
	}
	return part
}

// Move judges moving a file or folder to a path or into it.
func (p Place) Move(from, to string) effects.Part {
	part := p.Copy(from, to, false)
	part.Add(p.Write(from))
	part.Add(p.carry(from))
	if to == "/dev/null" {
		return p.Delete(from)
	}
	if part.Effects &^= effects.Read; part.Effects.Has(effects.Change) {
		part.Effects &^= effects.Edit
	}
	if part.Action == effects.Write {
		part.Action, part.Targets = effects.Move, []string{p.Show(from), p.Show(to)}
	}
	return part
}

// carry judges giving a path a new name: a credential would lose the name that marks it.
func (p Place) carry(from string) effects.Part {
	return p.Search(from, Search{Hidden: true, carried: true})
}

// Update judges reading a file and writing it back.
func (p Place) Update(file string) effects.Part {
	part := p.Write(file)
	if read := p.Read(file); read.Effects != effects.Read {
		part.Add(read)
		part.Shape = ""
	}
	return part
}
