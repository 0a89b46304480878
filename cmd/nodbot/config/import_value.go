package config

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"nodbot/approvals/redact"
)

// valueKind says how clients treat variables in a value.
type valueKind int

const (
	plainValue    valueKind = iota
	argumentValue           // a server may expand its own variables here, as mcp-remote does
	folderValue             // an argument of the file server, which the config must show as a root
	settingValue            // of env or headers
)

// A reference stands aside as this character, so that the text around it is judged as a whole.
const aside = "\x00"

var (
	foreignVariable = regexp.MustCompile(`\$\{([^{}]*)\}|\$([A-Za-z_]\w*)|\{((?:env|file):[^{}]+)\}`)
	ordinaryName    = regexp.MustCompile(`^(?:env:)?([A-Za-z_]\w*)(?::-(.*))?$`)
	onlyVariable    = regexp.MustCompile(`^(?:\w+ )?\$[A-Z_][A-Z0-9_]*$`)
	notInName       = regexp.MustCompile(`[^A-Z0-9]+`)
	tokenRun        = regexp.MustCompile(`[\w+=~-]{16,}`)
	unbrokenRun     = regexp.MustCompile(`[A-Za-z0-9]{16,}|^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)
	urlUser         = regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@`)
)

// value spells another client's value as nodbot's: with its variables translated, and its secrets moved to new ones.
func (t *translation) value(at *node, name, text string, kind valueKind) string {
	var out strings.Builder
	bare := t.bareVariables && !strings.Contains(text, "://") || kind == settingValue && onlyVariable.MatchString(text)
	var references []string
	if strings.Contains(text, aside) {
		at.fail("this holds a null character")
	}
	text = foreignVariable.ReplaceAllStringFunc(text, func(reference string) string {
		parts := foreignVariable.FindStringSubmatch(reference)
		if parts[2] != "" && (!bare || parts[2] != strings.ToUpper(parts[2])) {
			return reference
		}
		references = append(references, t.reference(at, name, parts[1]+parts[2]+parts[3], kind))
		return aside
	})
	secrets := secretsIn(name, text)
	doubts := slices.DeleteFunc(doubtsIn(name, text, kind), func(d doubt) bool { return onlySecrets(d, secrets) })
	for whole := text; text != ""; {
		if i := slices.IndexFunc(doubts, func(d doubt) bool { return standsAlone(whole, len(whole)-len(text), d.text) }); i >= 0 {
			d := doubts[i]
			out.WriteString(t.newVariable(at, cmp.Or(d.name, "arg"), d.text, slices.ContainsFunc(secrets, func(s string) bool { return strings.Contains(d.text, s) })))
			text = text[len(d.text):]
			continue
		}
		if i := slices.IndexFunc(secrets, func(secret string) bool { return strings.HasPrefix(text, secret) }); i >= 0 {
			out.WriteString(t.variable(at, name, secrets[i]))
			text = text[len(secrets[i]):]
			continue
		}
		switch {
		case text[:1] == aside && len(references) > 0:
			out.WriteString(references[0])
			references = references[1:]
		case strings.HasPrefix(text, "${"):
			out.WriteString("$$")
		default:
			out.WriteString(text[:1])
		}
		text = text[1:]
	}
	return out.String()
}

// secretsIn is wider than what the loader masks: moving a value in vain costs little. The longest come first.
func secretsIn(name, text string) []string {
	var set redact.Set
	set.Find(name, text)
	found := set.Values()
	if trimmed := strings.TrimSpace(text); len(found) == 0 && trimmed != "" && redact.NamesSecret(name) && !redact.Harmless(trimmed) {
		found = append(found, trimmed) // too short to mask
	}
	for _, login := range urlUser.FindAllStringSubmatch(text, -1) {
		found = append(found, login[1])
	}
	if strings.IndexAny(text, "/~.") != 0 {
		for _, run := range tokenRun.FindAllString(text, -1) {
			if name, value, assigned := strings.Cut(run, "="); assigned && strings.Trim(value, "=") != "" && !looksRandom(name) {
				run = value
			}
			if looksRandom(run) {
				found = append(found, run)
			}
		}
	}
	var secrets []string
	for _, secret := range found {
		for piece := range strings.SplitSeq(secret, aside) {
			if piece = strings.TrimSpace(piece); piece == secret || len(piece) >= 8 && !redact.Harmless(piece) {
				secrets = append(secrets, piece)
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return secrets
}

// onlySecrets reports whether moving the secrets leaves nothing of a doubt.
func onlySecrets(d doubt, secrets []string) bool {
	rest := d.text
	for _, secret := range secrets {
		rest = strings.ReplaceAll(rest, secret, "")
	}
	return rest != d.text && harmlessWord.MatchString(rest)
}

// standsAlone reports whether part is at that place in text, and not inside a word or a host's name.
func standsAlone(text string, at int, part string) bool {
	return strings.HasPrefix(text[at:], part) && (at == 0 || strings.ContainsAny(text[at-1:at], aside+"/?&#;=: ")) &&
		!strings.HasPrefix(text[at+len(part):], ".") && !strings.HasPrefix(text[at+len(part):], "=")
}

func looksRandom(text string) bool {
	return slices.ContainsFunc(unbrokenRun.FindAllString(text, -1), func(run string) bool {
		return strings.ContainsAny(run, "0123456789") && strings.Trim(run, "0123456789") != ""
	})
}

// reference translates what stands in ${…}.
func (t *translation) reference(at *node, name, inner string, kind valueKind) string {
	workspace := cmp.Or(t.workspace, t.options.Dir)
	switch inner {
	case "workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR":
		return workspace
	case "workspaceFolderBasename":
		return filepath.Base(workspace)
	case "userHome":
		return "${HOME}"
	case "pathSeparator", "/":
		return "/"
	}
	parts := ordinaryName.FindStringSubmatch(inner)
	blank := func(hint, why string) string {
		if t.named[inner] == "" {
			t.named[inner] = t.variable(at, hint, "")
			t.note(at, "%s; give it as %s in .env", why, strings.Trim(t.named[inner], "${}"))
		}
		return t.named[inner]
	}
	switch {
	case strings.HasPrefix(inner, "file:"):
		return blank(name, "its client read a value from a file")
	case parts == nil: // ${input:id}, and others that only an editor can fill in
		return blank(inner[strings.IndexByte(inner, ':')+1:], "its client asked for a value")
	case kind == argumentValue && inner == parts[1] && slices.Contains(t.ownEnv, inner):
		return "$${" + inner + "}"
	case len(secretsIn(parts[1], parts[2]))+len(secretsIn(name, parts[2])) > 0:
		return t.variable(at, parts[1], strings.TrimSpace(parts[2]))
	case ownVariable.MatchString(parts[1]) && parts[2] == "":
		return blank(parts[1], "it needs "+parts[1]+", and must not be handed the bot's own")
	case ownVariable.MatchString(parts[1]):
		return parts[2]
	case strings.Contains(inner, ":-"):
		return "${" + parts[1] + ":-" + parts[2] + "}"
	case parts[1] != "HOME" && parts[1] != "PATH":
		t.note(at, "it needs %s; set that in .env or the environment", parts[1])
	}
	return "${" + parts[1] + "}"
}

// variable makes a new one, and returns the reference to it. Its prefix keeps a server's
// SLACK_BOT_TOKEN from becoming the bot's own, and its end has its value masked everywhere.
func (t *translation) variable(at *node, hint, value string) string {
	return t.newVariable(at, hint, value, true)
}

// newVariable leaves a value that is only in doubt unmasked, since a card must show a region or a project.
func (t *translation) newVariable(at *node, hint, value string, secret bool) string {
	key := t.Name + "\x00" + value
	if value != "" && t.named[key] != "" {
		return t.named[key]
	}
	spell := func(text string) string {
		return strings.Trim(notInName.ReplaceAllString(strings.ToUpper(text), "_"), "_")
	}
	server, what := spell(t.Name), spell(hint)
	name := spell("MCP_" + server + "_" + strings.TrimPrefix(what[:min(len(what), 60)], server+"_"))
	if secret && !redact.NamesSecret(name) {
		name += "_SECRET"
	}
	name = t.freeName(name, "_")
	t.Variables = append(t.Variables, Variable{name, value, at.line})
	t.named[key] = "${" + name + "}"
	return t.named[key]
}
