package files

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"nodbot/approvals/effects"
)

// Search is a read of all that lies below a folder.
type Search struct {
	// Hidden says that it takes in hidden files and those that git ignores.
	Hidden bool
	// Dotfiles says that it takes in hidden files, though not those that git ignores.
	Dotfiles bool
	// Filters are globs, one of which a file's name must match.
	Filters []string
	// Patterns is what it prints the lines of. With none, it prints everything.
	Patterns []string

	carried bool // nothing is printed
}

// Search judges a recursive read. It is a secret where it aims at credentials or starts
// above those that every machine has. Elsewhere it asks if the disk shows that it would
// take one in or, with no disk, if it looks for one from the top of a project.
func (p Place) Search(dir string, s Search) effects.Part {
	if above, filter, deep := strings.Cut(dir, "/**/"); deep {
		dir, s.Hidden, s.Filters = above+"/", true, []string{filter}
	}
	s.Hidden = s.Hidden || len(s.Filters) > 0 // a filter overrides what ripgrep would skip
	p.Note(dir, true)
	part := p.ReadAny(dir)
	if part.Effects == effects.Read && slices.ContainsFunc(s.Patterns, NamesCredentialSetting) && HoldsSettings(dir) {
		part = effects.Doubt(effects.MayReveal, p.Show(dir))
	}
	if part.Effects != effects.Read && part.Cause.Kind != effects.MayReveal || dir == "/dev/null" {
		return part
	}
	reveal := p.part(effects.Read|effects.Secret, effects.Reveal, dir)
	ends, _ := p.ends(dir)
	if slices.ContainsFunc(ends, p.aboveCredentials) || slices.ContainsFunc(s.Filters, aimsAtCredential) {
		return reveal
	}
	if slices.ContainsFunc(s.Filters, func(filter string) bool { return strings.Contains(filter, "../") }) {
		return effects.Doubt(effects.Dynamic, dir)
	}
	if s.carried {
		return part
	}
	doubt := effects.Doubt(effects.MayReveal, p.Show(dir))
	if p.Disk == nil {
		top := p.Show(dir) == "." || p.Show(dir) == p.Show(".") || !p.Inside(dir)
		if s.Hidden && top && (len(s.Filters) == 0 || slices.Contains(s.Filters, "*")) && s.prying() {
			part.Add(doubt)
		}
		return part
	}
	prying := s.prying()
	if !prying && !s.Hidden {
		return part
	}
	matches, err := p.Disk.Notable(p.Abs(dir) + "/**/*")
	i := slices.IndexFunc(matches, s.takes)
	switch {
	case i >= 0 && prying && s.Hidden:
		return p.part(reveal.Effects, reveal.Action, matches[i])
	case i >= 0:
		part.Add(effects.Doubt(effects.MayReveal, p.Show(matches[i])))
	case err != nil && prying:
		part.Add(doubt)
	}
	return part
}

func (p Place) aboveCredentials(dir string) bool {
	segments := split(dir)
	_, aboveHome := under(p.HomeDir(), dir)
	return aboveHome || len(segments) == 0 || homes.match(segments) || credentials.leadTo(segments)
}

// aimsAtCredential is for a filter, in which, unlike in a shell, * matches a leading dot.
func aimsAtCredential(filter string) bool {
	for _, glob := range alternatives(filter) {
		name := path.Base(glob)
		if NamesCredential(glob) || isGlob(name[:1]) && !vague(name) && (NamesCredential("."+name) || NamesCredential("."+name[1:])) {
			return true
		}
	}
	return false
}

// alternatives expands one pair of braces, as in *.{ts,tsx}.
func alternatives(filter string) (globs []string) {
	before, rest, _ := strings.Cut(filter, "{")
	choices, after, ok := strings.Cut(rest, "}")
	if !ok || len(filter) > MaxPath {
		return []string{filter}
	}
	if strings.Contains(rest, "{") {
		return []string{".*"}
	}
	for choice := range strings.SplitSeq(choices, ",") {
		globs = append(globs, before+choice+after)
	}
	return globs
}

func (s Search) takes(file string) bool {
	name := strings.ToLower(path.Base(file))
	if len(s.Filters) == 0 {
		return s.Hidden || s.Dotfiles || name[0] != '.'
	}
	for _, filter := range s.Filters {
		for _, glob := range alternatives(strings.ToLower(filter)) {
			if ok, _ := path.Match(widen(path.Base(glob)), name); ok || strings.HasPrefix(glob, "!") {
				return true
			}
		}
	}
	return false
}

var (
	credentialWords = regexp.MustCompile(`(?i)pass(w|phrase|\b)|secret|token|api.?key|_key|private|credential|bearer|aws_|akia|_url|_dsn|\bsk-|ghp_|xox[bp]`)
	// keyStarts are how keys themselves begin; credentialSetting is what they are filed under.
	keyStarts         = regexp.MustCompile(`\b(AKIA|gh[pos]_|github_pat_|glpat-|xox[bp]|[sr]k_live|sk-(ant|proj))|BEGIN.*(RSA|OPENSSH|PRIVATE)|PRIVATE KEY|(?i:aws_secret)`)
	credentialSetting = regexp.MustCompile(`(?i)(passw(or)?d|passphrase|extraheader|(db_|smtp_|require)pass|secret|(api|private|access|secret)[_.-]?key|` +
		`(^|[^a-z_]|(access|refresh|auth|api|bot|github|gitlab|slack|npm|vault)_?)token|(?-i:_TOKEN))($|[^a-z_])`)
	threeLetters = regexp.MustCompile(`[\pL\pN_]{3}`)
)

// LooksForKeys reports a pattern that finds credentials by their own text, wherever they lie.
func LooksForKeys(pattern string) bool { return keyStarts.MatchString(pattern) }

// NamesCredentialSetting reports text such as db_password, under which settings keep a credential.
func NamesCredentialSetting(text string) bool {
	// Most texts are ruled out faster than the expression would.
	lower := strings.ToLower(text)
	holds := func(part string) bool { return strings.Contains(lower, part) }
	return slices.ContainsFunc([]string{"pass", "secret", "key", "token", "extraheader"}, holds) && credentialSetting.MatchString(text)
}

// HoldsSettings reports a path that may hold a credential among much else, so that only a search for one asks.
func HoldsSettings(file string) bool {
	segments := split(file)
	return settingsFiles.spell(segments) && !notCredentials.spell(segments) && !projectAutomation.spell(segments)
}

// prying reports whether the search looks for credentials, or for nearly every line.
func (s Search) prying() bool {
	for _, pattern := range s.Patterns {
		for choice := range strings.SplitSeq(pattern, "|") {
			if !threeLetters.MatchString(choice) || credentialWords.MatchString(choice) {
				return true
			}
		}
	}
	return len(s.Patterns) == 0
}
