package files

import (
	"path"
	"slices"
	"strings"

	"nodbot/approvals/effects"
)

// Write judges creating a file or changing it. A plain write outside the project has a shape.
func (p Place) Write(file string) effects.Part {
	switch file {
	case "/dev/null", "/dev/stdout", "/dev/stderr", "/dev/fd/1", "/dev/fd/2":
		return effects.Part{}
	}
	p.Note(file, false)
	ends, ok := p.ends(file)
	if !ok || strings.Contains(file, "**") {
		return effects.Doubt(effects.Dynamic, file)
	}
	part := p.part(effects.Edit, effects.Write, file)
	for _, end := range ends {
		segments := split(end)
		if isCredential(segments) || opaque.match(segments) || splitsIntoCredential(end) {
			part = p.part(effects.Change, effects.Write, end)
			part.Cause = effects.Cause{Kind: effects.Protected, Subject: part.Targets[0]}
			return part
		}
		if rest, ok := under(end, p.HomeDir()); ok && len(ends) == 1 && !isGlob(end) && agentPlan.MatchString(rest) {
			return part
		}
		if p.runsLater(end, segments) {
			part = p.part(effects.Change, effects.Write, end)
			part.Cause = effects.Cause{Kind: effects.RunsLater, Subject: part.Targets[0]}
			if len(ends) == 1 && !isGlob(end) && projectAutomation.match(segments) {
				part.Shape, part.ProjectCode = "write "+skillOr(part.Targets[0]), true
			}
			return part
		}
		if !p.holds(end) && (len(ends) == 1 || end != ends[0] || isGlob(end)) {
			part = p.part(effects.Change, effects.Write, end)
			part.Cause = effects.Cause{Kind: effects.OutsideProject, Subject: end}
		}
	}
	if !isGlob(file) {
		part.Shape = "write " + p.reach(part.Targets[0])
	}
	return part
}

// skillOr widens a file of an agent's skill to the whole skill, since its SKILL.md can call for any of them.
func skillOr(file string) string {
	if folder := skillFolder.FindString(file); folder != "" {
		return strings.TrimSuffix(folder, "/") + "/**"
	}
	return file
}

// runsLater also holds for a name that starts with a dash, which a glob later turns into a flag.
func (p Place) runsLater(end string, segments []segment) bool {
	if !p.holds(end) && agentNotes.spell(segments) && !slices.ContainsFunc(segments, func(s segment) bool { return s.glob }) {
		return false
	}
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
	if skill := skillOr(file); skill != file {
		return skill
	}
	dir := path.Dir(file)
	rest, inHome := under(dir, p.HomeDir())
	if _, inTemp := under(strings.TrimPrefix(dir, "/private"), "/tmp"); inTemp || inHome && rest != "." {
		return dir + "/*"
	}
	return file
}

// IsFiller reports a device that gives nothing, zeros or noise.
func IsFiller(file string) bool {
	return file == "/dev/null" || file == "/dev/zero" || file == "/dev/random" || file == "/dev/urandom"
}

// Delete judges deleting a path.
func (p Place) Delete(file string) effects.Part {
	p.Note(file, true)
	return p.part(effects.Destroy, effects.Delete, file)
}

// Copy judges copying a file, or a folder with all that it holds, to a path or into it.
func (p Place) Copy(from, to string, tree bool) effects.Part {
	part := p.Write(to)
	if inside := p.Write(to + "/" + path.Base(from)); part.Effects != 0 &&
		(inside.Effects.Gravest() > part.Effects.Gravest() || inside.Cause.Kind == effects.RunsLater && part.Cause.Kind != effects.RunsLater) {
		part = inside
	}
	// A folder renamed .venv brings its bin with it.
	if into := p.Abs(to); runLater.leadTo(split(path.Clean(into))) || runLater.leadTo(split(path.Join(into, path.Base(from)))) {
		part = p.part(effects.Change, effects.Write, to)
		part.Cause = effects.Cause{Kind: effects.RunsLater, Subject: part.Targets[0]}
	}
	if part.Shape = ""; IsFiller(from) {
		return p.part(effects.Destroy, effects.Discard, to)
	}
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
