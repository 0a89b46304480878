package shell

import (
	"regexp"
	"slices"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
	"nodbot/approvals/effects/programs"
)

// language judges text that a program takes as code.
func language(role programs.Role, text word, program string) effects.Part {
	if text.kind != literal && role != programs.Code {
		part := effects.Doubt(effects.Dynamic, program)
		if role == programs.SQL && text.text != "" {
			part.Effects |= language(role, word{text: text.text}, program).Effects & (effects.Destroy | effects.Secret)
		}
		return part
	}
	harmless := false
	switch role {
	case programs.SQL:
		var part effects.Part
		for _, statement := range effects.OfSQL(text.text) {
			part.Add(statement)
		}
		return part
	case programs.Code:
		if printsEnvironment.MatchString(text.text) {
			return effects.Part{Effects: effects.Secret | effects.Unknown, Action: effects.Reveal, Targets: []string{"env"}}
		}
		if deletesFiles.MatchString(text.text) {
			return effects.Part{Effects: effects.Destroy | effects.Unknown, Action: effects.Run}
		}
	case programs.Sed:
		harmless = sedOnlyPrints(text.text)
	case programs.Awk:
		if awkEnvironment.MatchString(text.text) {
			return revealed("env")
		}
		harmless = awkOnlyPrints(text.text)
	case programs.JQ:
		if jqEnvironment.MatchString(text.text) {
			return revealed("env")
		}
		harmless = !jqReaches.MatchString(text.text)
		if harmless && slices.ContainsFunc(jqField.FindAllString(text.text, -1), files.NamesCredentialSetting) {
			return effects.Doubt(effects.MayReveal, text.text)
		}
	}
	if !harmless {
		return effects.Doubt(effects.RunsCode, program)
	}
	return effects.Part{}
}

var printsEnvironment = regexp.MustCompile(`(^|\b(p|puts|print|print_r|log|dumps|stringify|dict)[( ])(os\.environ|process\.env|[%]?ENV|\$_ENV)\s*($|[),;])`)

var deletesFiles = regexp.MustCompile(`\b(rmtree|os\.(remove|rmdir)|unlink|(rm|rmdir|unlink)Sync|rm_rf)[( ]`)

// These cover yq too. A word after a dot or a quote, or before a colon, is a key.
var (
	jqEnvironment = regexp.MustCompile(`\$\s*ENV\b|(^|[^.\w$"-]|\W-|\d-)(env|strenv|envsubst)\s*($|[^\w\s:]|\s\w)`)
	// jqField is the last step of a path, which is the one printed.
	jqField   = regexp.MustCompile(`\.\[?"?[\w-]+"?\]?($|[^\w.\["-])`)
	jqReaches = regexp.MustCompile(`(^|[^.\w$"])(import|include|modulemeta|get_search_list|load\w*|\w*load|eval|system)\s*($|[^\w\s:]|\s\w)|-env\b|\$\s*#`)
)
