package config

import (
	"errors"
	"net/netip"
	"regexp"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/judge"
	"nodbot/approvals/policy"
)

// asEffects takes one effect or a list of them.
func asEffects(into *effects.Set) value {
	names := (^effects.Set(0)).Names()
	return as(either(oneOfWords(names...), listOf(oneOfWords(names...))), into, func(n *node) (set effects.Set) {
		for _, item := range n.list() {
			set |= parse(item.shownInChanges(), 0, func(name string) (effects.Set, error) { return effects.Parse(name) })
		}
		if !n.absent() && len(n.list()) == 0 {
			n.fail("this names no effect; list some, such as [read], or remove the key")
		}
		return set
	})
}

var hostSyntax = regexp.MustCompile(`^(\*|(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*)$`)

// hosts is not nil for an empty list, which means nowhere.
func (n *node) hosts() []string {
	if n.absent() {
		return nil
	}
	return append([]string{}, each(n, func(item *node) string {
		return parse(item.shownInChanges(), "", func(host string) (string, error) {
			host = strings.Trim(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(host)), "."), "[]")
			if _, err := netip.ParseAddr(host); err != nil && !hostSyntax.MatchString(host) {
				return "", errors.New(`this takes hosts with no scheme, port or path, such as docs.python.org, "*.example.com" or "*"`)
			}
			return host, nil
		})
	})...)
}

// checkEffects refuses a rule that would let through unasked what always needs a person.
func checkEffects(rule *policy.Rule, f fields) {
	if grave := rule.Only & (effects.Destroy | effects.Secret | effects.Unknown); rule.Level == policy.Auto && grave != 0 {
		f["only"].fail("a call with the effect %s never runs unasked; take that out of the list, or write level: manual", grave)
	}
	switch {
	case rule.Only != 0 && rule.Does != 0 && !rule.Only.Has(rule.Does):
		f["does"].fail("no call can do this and have only the effects %s; remove one of the two keys", rule.Only)
	case rule.Hosts != nil && rule.Only != 0 && !rule.Only.Has(effects.Fetch):
		f["hosts"].fail("this says where a fetch may go, and the rule takes none; add fetch to only, or remove the key")
	case rule.Hosts != nil && (rule.Level == policy.Off || rule.Level == policy.Blocked):
		f["hosts"].fail("this lists where a fetch may go, so it is for an auto or manual rule; follow that with {does: [fetch], level: blocked}")
	}
	if rule.Only != 0 && rule.Level == policy.Auto && f["limit"] == nil {
		rule.Limit = policy.Limit{}
	}
}

func inspectKeys(shell, sql *string) table {
	return table{
		{"shell", asText(shell, (*node).word), "The argument that holds a shell command."},
		{"sql", asText(sql, (*node).word), "The argument that holds SQL."},
	}
}

func asInspect(into *map[string]judge.Tool) value {
	return as(mapOf(inspectKeys(new(string), new(string)).shape()), into, func(n *node) map[string]judge.Tool {
		inspect := map[string]judge.Tool{}
		for _, e := range n.pairs() {
			var shell, sql string
			switch inspectKeys(&shell, &sql).read(e.value); {
			case (shell == "") == (sql == ""):
				e.value.fail("name the argument to judge, as either {shell: command} or {sql: query}")
			case shell != "":
				inspect[e.key] = judge.ShellTool(shell)
			default:
				inspect[e.key] = judge.SQLTool(sql)
			}
		}
		return inspect
	})
}

// programs loads the user's own tables.
func (l *loader) programs(n *node) judge.Judge {
	if l.ProgramsDir = n.path(); l.ProgramsDir == "" {
		return judge.Judge{}
	}
	loaded, err := judge.Load(l.ProgramsDir)
	if err != nil {
		n.fail("%v", err)
	}
	return loaded
}
