package match

import (
	"os"
	"slices"
	"sync/atomic"
)

// rulePath is a path that a rule states, and where it last led from each server's folder.
type rulePath struct {
	text string
	last atomic.Pointer[[]*followedPath]
}

type followedPath struct {
	view
	forms, folded []string
	// unwatched means that a change on the way to it would go unreported.
	unwatched bool
}

// view is all that a rule's path depends on. changes is zero where no disk is looked at.
type view struct {
	base, home string
	changes    uint64
}

// ReuseRulePaths lets the call reuse where the rules' paths led before, as long as the kernel has
// reported no change on the way to any. A call's own paths are always followed afresh.
func (s *Call) ReuseRulePaths() {
	switch {
	case s.Resolve == nil:
		s.reuse = &view{s.Server.Base, s.Server.Home, 0}
	case s.List != nil:
		s.reuse = &view{s.Server.Base, s.Server.Home, watchedChanges()}
	}
}

func (s *Call) followRulePath(p *rulePath) *followedPath {
	if s.reuse == nil {
		return s.followAfresh(p)
	}
	var known []*followedPath
	if last := p.last.Load(); last != nil {
		known = *last
	}
	for _, f := range known {
		if f.view == *s.reuse && f.unwatched {
			return s.followAfresh(p)
		} else if f.view == *s.reuse {
			return f
		}
	}
	f := s.followAndWatch(p)
	replaced := func(old *followedPath) bool {
		return old.base == f.base && old.home == f.home && (old.changes == 0) == (f.changes == 0)
	}
	p.last.Store(new(append(slices.DeleteFunc(slices.Clone(known), replaced), f)))
	return f
}

func (s *Call) followAfresh(p *rulePath) *followedPath {
	forms := s.pathForms(p.text, s.pathBase())
	return &followedPath{forms: forms, folded: foldAll(forms)}
}

// watchedLink is what a name was found to be, after its watch began.
type watchedLink struct {
	target  string
	err     error
	watched bool
}

func (s *Call) followAndWatch(p *rulePath) *followedPath {
	via, unwatched := *s, false
	readlink := func(name string) (string, error) {
		link := remembered(&s.seen.watched, name, func(name string) (link watchedLink) {
			link.watched = watchName(name)
			link.target, link.err = os.Readlink(name)
			return link
		})
		unwatched = unwatched || !link.watched
		return link.target, link.err
	}
	if s.Resolve != nil {
		via.Resolve = func(file string) (string, error) {
			end, err := follow(file, readlink)
			unwatched = unwatched || err != nil
			return end, err
		}
	}
	f := via.followAfresh(p)
	f.view, f.unwatched = *s.reuse, unwatched
	return f
}

// near lists the names of a rule's path, and reports whether the path in text may be it, in it or above it.
func (s *Call) near(p *rulePath, text string) (forms []string, near bool) {
	f, reading := s.followRulePath(p), s.readPath(text)
	for _, folder := range f.folded {
		for _, file := range reading.folded {
			if pathWithin(folder, file) || pathWithin(file, folder) {
				return f.forms, true
			}
		}
	}
	return f.forms, !reading.ok || len(f.forms) == 0
}
