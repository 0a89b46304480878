package policy

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/judge"
)

// reader says how to read the subject's arguments. With none, its effects go by its name.
func (s Subject) reader() (judge.Tool, bool) {
	switch {
	case s.Server.Client:
		return judge.AgentTool(s.LocalName)
	case s.Server.Builtin:
		return judge.FileServerTool(s.LocalName)
	}
	tool, configured := s.Server.Inspect[s.LocalName]
	return tool, configured
}

func (s Subject) place() files.Place {
	place := files.Place{Cwd: cmp.Or(s.Server.Cwd, s.Server.Base), Project: s.Server.Project, Home: s.Server.Home}
	if s.Server.Remote {
		place.Cwd, place.Home = "", ""
	}
	return place
}

// Judge works out what a call does. disk is nil where there are only names to go by.
func (p *Policy) Judge(s Subject, disk files.Disk) effects.Report {
	place := s.place()
	place.Disk = disk
	if tool, inspected := s.reader(); inspected {
		return p.Programs.Call(tool, s.Args, place)
	}
	// An argument can show a tool to be worse than its name, and never better.
	parts := []effects.Part{s.byName()}
	call := s.call()
	paths, _ := call.Paths()
	for _, path := range paths {
		if part := place.Read(path); part.Effects.Has(effects.Secret) {
			parts = append(parts, part)
		}
	}
	return effects.NewReport(parts...)
}

func (s Subject) byName() effects.Part {
	name := s.LocalName
	if _, rest, nested := strings.Cut(strings.TrimPrefix(name, "mcp__"), "__"); s.Server.Client && nested {
		name = rest // a client's name for a tool of one of its own servers
	}
	return judge.ByName(name, s.Hints.ReadOnly != nil && *s.Hints.ReadOnly)
}

// usualEffects are those of most of the tool's calls. open means that they could be anything, as a shell's.
func (s Subject) usualEffects() (report effects.Report, open bool) {
	tool, inspected := s.reader()
	if !inspected {
		return effects.NewReport(s.byName()), false
	}
	usual, known := tool.Usual()
	return effects.Report{Effects: usual}, !known
}

// OnEffects reports whether the rule looks at what a call does.
func (r *Rule) OnEffects() bool { return r.Only != 0 || r.Does != 0 || r.Hosts != nil }

// freely reports whether the rule lets calls run by their effects, with no count kept of them.
func (r *Rule) freely() bool { return r.Only != 0 && r.Level == Auto }

// takesEffects reports whether the rule's `only`, `does` and `hosts` hold.
func (r *Rule) takesEffects(report effects.Report) bool {
	if r.Only != 0 && !report.Effects.Only(r.Only) || r.Does != 0 && !report.Effects.Has(r.Does) {
		return false
	}
	if !report.Effects.Has(effects.Fetch) || r.Hosts == nil && (r.Only == 0 || !stricter(Off, r.Level)) {
		return true
	}
	return !slices.ContainsFunc(report.Hosts(), func(host string) bool { return !r.takesHost(host) })
}

func (r *Rule) takesHost(host string) bool {
	if r.Hosts == nil {
		address, err := netip.ParseAddr(host)
		return host == "localhost" || err == nil && address.IsLoopback()
	}
	return slices.ContainsFunc(r.Hosts, func(listed string) bool {
		domain, wild := strings.CutPrefix(listed, "*")
		return listed == host || wild && strings.HasSuffix(host, domain)
	})
}

// riskUnder is a call's risk under one rule. An `only` rule goes by the effects. Any other goes
// by the tool's name, unless its arguments show that the call destroys or reveals a secret.
func (s Subject) riskUnder(rule *Rule) Risk {
	does := s.Effects.Effects
	_, inspected := s.reader()
	switch says := func(hint *bool) bool { return hint != nil && *hint }; {
	case rule.Risk != "":
		return rule.Risk
	case does.Has(effects.Destroy|effects.Secret) && (inspected || rule.Only != 0):
		return High
	case rule.Only == 0:
		return RiskOf(s.LocalName, s.Hints)
	case does.Has(effects.Unknown) || !inspected && does.Has(effects.Change) && says(s.Hints.Destructive):
		return High
	case does.Only(effects.Read) && (inspected || !says(s.Hints.OpenWorld)):
		return Low
	}
	return Medium
}
