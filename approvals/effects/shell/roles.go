package shell

import (
	"path"
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/programs"
)

// judgeArguments adds what each value and operand does in its role.
func (w *walker) judgeArguments(in *invocation, part *effects.Part) {
	sends := part.Effects.Has(effects.Change | effects.Destroy)
	search, into := in.search(), in.all(programs.Into)
	searched, seeks := false, in.seeksCredential()
	if seeks && w.pipesSettings() {
		part.Add(effects.Doubt(effects.MayReveal, w.source(w.stdin.from)))
	}
	// mysql joins its texts into one statement, which is then none of those judged here.
	if in.has("--execute", "-e") && in.program.Name == "mysql" && len(in.all(programs.SQL)) > 1 {
		in.doubt(effects.BadArgument, "-e")
	}
	// Traced, a login shell prints all that its profile exports.
	if in.program.Name == "sh" && in.has("-x") && in.has("-l", "--login") {
		in.doubt(effects.MayReveal, "-x")
	}
	for _, a := range slices.Concat(in.values, in.operands) {
		if !w.spend(len(w.cwds)) {
			return
		}
		switch a.role {
		case "", programs.Text, programs.Name, programs.Noun, programs.Dir, programs.Filter, programs.Into, programs.Shell, programs.RemoteShell:
		case programs.Pattern:
			if files.LooksForKeys(a.text) {
				part.Add(effects.Doubt(effects.MayReveal, a.text))
			}
		case programs.Host, programs.URL, programs.Data:
			part.Add(w.sent(a, sends, part.Action))
		case programs.Server:
			if a.kind != literal || !nearbyServer(a.text) {
				in.doubt(effects.BadArgument, a.flag)
			}
		case programs.Search, programs.Visible:
			searched = searched || a.flag == ""
			part.Add(w.search(a, search))
		case programs.Copy, programs.Move:
			for _, to := range into {
				part.Add(w.transfer(a, to.word, in.fileRole == programs.Search))
			}
			if len(into) != 1 || !w.spend(len(into)) {
				in.doubt(effects.BadArgument, a.text)
				return
			}
		case programs.SQL, programs.Sed, programs.Awk, programs.JQ, programs.Code, programs.Script:
			found := language(a.role, a.word, in.name)
			in.inline = in.inline || found.Effects.Has(effects.Unknown) && a.role != programs.Script
			part.Add(found)
		case programs.Discard:
			lost := w.file(programs.Delete, a.word)
			lost.Action = effects.Discard
			part.Add(lost)
		case programs.Write:
			// To a downloader, - is standard output. To tee and sort, it is a file.
			if a.word != (word{text: "-"}) || !slices.Contains(in.roles.Roles, programs.URL) {
				part.Add(w.file(a.role, a.word))
			}
		case programs.Read:
			if a.kind == glob && strings.Contains(a.text, "/**/") && a.flag == "" {
				part.Add(w.search(a, files.Search{Patterns: search.Patterns}))
				continue
			}
			// The word that may be a flag may be -r.
			if in.loose && a.kind == literal && a.flag == "" && a.text != "-" {
				part.Add(w.search(argument{word: a.word, role: programs.Visible}, files.Search{Patterns: []string{"anything"}}))
				continue
			}
			if a.flag == "" && seeks && files.HoldsSettings(a.text) {
				part.Add(effects.Doubt(effects.MayReveal, a.text))
			}
			fallthrough
		default:
			part.Add(w.file(a.role, a.word))
		}
	}
	if written := in.all(programs.Write, programs.Update); len(written) > 0 && w.writesNothing(in) {
		for _, a := range written {
			part.Add(w.emptied(a.word))
		}
	}
	if in.fileRole == programs.Search || len(in.all(programs.Move)) > 0 {
		w.noteArrivals(into)
	}
	if len(into) > 0 && len(in.all(programs.Copy, programs.Move)) == 0 {
		part.Add(w.file(programs.Write, into[0].word))
	}
	if in.ownEffects().Has(effects.Edit) && len(in.all(programs.Write, programs.Update, programs.Into)) == 0 {
		part.Add(w.file(programs.Write, word{text: "."}))
	}
	w.noteGitPaths(in, part.Effects.Has(effects.Destroy))
	// With no path, a search starts in the current folder.
	if !searched && in.roles.Repeats >= 0 {
		if role := in.cast(in.roles.Roles[in.roles.Repeats]); role == programs.Search || role == programs.Visible && !w.stdin.fed {
			part.Add(w.search(argument{word: word{text: "."}, role: role}, search))
		}
	}
}

func (in *invocation) search() (s files.Search) {
	for _, a := range in.all(programs.Pattern, programs.Filter) {
		switch {
		case a.role == programs.Filter && a.kind == dynamic:
			s.Filters = append(s.Filters, "*")
			in.doubt(effects.Dynamic, a.flag)
		case a.role == programs.Filter && a.text != "" && a.text[0] != '!':
			s.Filters = append(s.Filters, a.text)
		case a.role == programs.Pattern && a.kind == literal:
			s.Patterns = append(s.Patterns, a.text)
		case a.role == programs.Pattern:
			s.Patterns = append(s.Patterns, "")
		}
	}
	if in.has("-v", "--invert-match", "-z", "--passthru") {
		s.Patterns = nil
	}
	// To grep, a file that no filter matches is left out only if the first filter is an --include.
	if first := slices.IndexFunc(in.flags, func(f string) bool { return f == "--include" || f == "--exclude" }); first >= 0 && in.flags[first] == "--exclude" && s.Filters != nil {
		s.Filters = append(s.Filters, "*")
	}
	return s
}

func (w *walker) search(a argument, s files.Search) effects.Part {
	if a.kind == dynamic || a.text == "-" || a.text == pipe {
		return w.file(programs.Read, a.word)
	}
	s.Hidden = a.role == programs.Search
	w.spend(len(s.Patterns) + len(s.Filters))
	return w.everywhere(func(p files.Place) effects.Part { return p.Search(w.path(a.text), s) })
}

// path is a word as package files takes it. Some programs expand a tilde that the shell left.
func (w *walker) path(text string) string {
	if strings.HasPrefix(text, "~/") {
		return w.place.Home + text[1:]
	}
	if strings.HasPrefix(text, "**/") {
		return "./" + text
	}
	return text
}

// file judges a path in its role.
func (w *walker) file(role programs.Role, x word) effects.Part {
	switch {
	case x.kind == literal && (x.text == "-" && role == programs.Read || x.text == pipe):
		return effects.Part{}
	case x.kind == dynamic && role == programs.List:
		return effects.Part{Effects: effects.Read}
	case x.plain && role == programs.Object:
		return effects.Part{}
	case x.kind == dynamic && role == programs.Delete:
		return effects.Part{Effects: effects.Destroy, Action: effects.Run}
	case x.kind == dynamic:
		return effects.Doubt(effects.Dynamic, x.shown())
	}
	file := w.path(x.text)
	return w.everywhere(func(p files.Place) effects.Part {
		if role != programs.List && role != programs.Delete && w.arrives(p, file) {
			return effects.Doubt(effects.Dynamic, file)
		}
		switch role {
		case programs.List:
			return p.List(file)
		case programs.Delete:
			return p.Delete(file)
		case programs.Write:
			return p.Write(file)
		case programs.Update:
			return p.Update(file)
		case programs.Object:
			return object(p, file)
		}
		return p.Read(file)
	})
}

// object judges a git revision or path. Given paths outside a repository, git diff compares folders.
func object(p files.Place, text string) effects.Part {
	if strings.HasPrefix(text, ":!") || strings.HasPrefix(text, ":^") || strings.HasPrefix(text, ":(exclude") {
		return effects.Part{}
	}
	if i := strings.LastIndexAny(text, ":)"); i >= 0 {
		text = text[i+1:]
	}
	part := p.ReadAny(text)
	if !p.Inside(text) {
		part = p.Search(text, files.Search{Patterns: []string{"anything"}})
	}
	if part.Effects == effects.Read {
		return effects.Part{}
	}
	return part
}

func (w *walker) transfer(from argument, to word, tree bool) effects.Part {
	if from.kind == dynamic || to.kind != literal {
		part := effects.Doubt(effects.Dynamic, from.shown())
		part.Add(w.file(programs.Read, from.word))
		return part
	}
	return w.everywhere(func(p files.Place) effects.Part {
		if w.arrives(p, from.text) || w.arrives(p, to.text) {
			return effects.Doubt(effects.Dynamic, from.text)
		}
		if from.role == programs.Move {
			return p.Move(w.path(from.text), w.path(to.text))
		}
		return p.Copy(w.path(from.text), w.path(to.text), tree)
	})
}

// noteArrivals remembers where this command moves or copies folders to.
func (w *walker) noteArrivals(into []argument) {
	for _, to := range into {
		for _, cwd := range w.cwds {
			w.arrivals = append(w.arrivals, path.Clean(w.in(cwd).Abs(w.path(to.text)))+"/")
		}
	}
}

// arrives reports whether a path may come to be while the command runs, so that the disk cannot tell if it is a link.
func (w *walker) arrives(p files.Place, file string) bool {
	if len(w.arrivals) == 0 || p.Disk == nil {
		return false
	}
	abs := path.Clean(p.Abs(file))
	return !w.spend(len(w.arrivals)/8) || strings.ContainsAny(abs, "*?[") ||
		slices.ContainsFunc(w.arrivals, func(dir string) bool { return strings.HasPrefix(abs, dir) })
}

// sent judges a word that leaves the machine. One that is not literal could carry anything out.
func (w *walker) sent(a argument, sends bool, action effects.Action) effects.Part {
	if a.kind == glob && a.role == programs.URL && !a.split && a.many && strings.Contains(a.text, ":") && !strings.ContainsAny(a.text, "*[") {
		a.kind = literal // localhost:8000/items?page=2
	}
	switch {
	case a.kind != literal:
		return effects.Doubt(effects.Dynamic, a.shown())
	case !sends && strings.ContainsAny(a.text, "\r\n") && a.flag != "-w":
		return effects.Doubt(effects.BadArgument, a.text) // in a header, it starts a second request
	case a.role == programs.Data:
		// As in @file, name@file, name=@file and name=<file;type=text.
		if i := strings.IndexAny(a.text, "@<"); i >= 0 {
			file, _, _ := strings.Cut(a.text[i+1:], ";")
			part := w.file(programs.Read, word{text: file})
			if part.Effects.Has(effects.Secret) {
				return part
			}
			if i == 0 {
				return effects.Doubt(effects.Dynamic, a.text)
			}
		}
	case a.role == programs.URL:
		part := effects.OfURL(a.text)
		if sends && part.Effects.Only(effects.Fetch|effects.Change) {
			return effects.Part{Effects: effects.Change, Action: action, Targets: part.Targets}
		}
		return part
	}
	return effects.Part{}
}

// folders returns where the shell may be after a cd that succeeds.
func (w *walker) folders(dir word) (after []string) {
	for _, cwd := range w.cwds {
		place := w.in(cwd)
		abs := place.Abs(w.path(dir.text))
		if dir.kind == dynamic || abs == "" || strings.Contains(abs, "**") {
			return []string{""}
		}
		place.Note(w.path(dir.text), false)
		after = union(after, []string{path.Clean(abs)})
		// cd takes link/.. by its letters, but programs and cd -P do not.
		if place.Disk != nil && strings.Contains(dir.text, "..") {
			end, _ := place.Disk.Resolve(abs)
			if plain, _ := place.Disk.Resolve(path.Clean(abs)); end != plain {
				after = union(after, []string{end})
			}
		}
	}
	return after
}
