package effects

import (
	"strings"

	"nodbot/approvals/effects/sql"
)

var sqlActions = map[string]Action{
	"INSERT": AddRows, "CREATE": Create, "UPDATE": Update, "ALTER": Update, "MERGE": Update,
	"DELETE": DeleteRows, "TRUNCATE": DeleteRows, "DROP": Delete,
}

// OfSQL judges SQL text. It has no shape: the same verb on the same table may do anything.
func OfSQL(text string) (parts []Part) {
	for _, statement := range sql.Judge(text) {
		effect, err := Parse(string(statement.Effect))
		if err != nil {
			effect = Unknown
		}
		part := Part{Source: statement.Text, Effects: effect, Action: sqlActions[statement.Verb]}
		if statement.Target != "" {
			part.Targets = []string{strings.TrimSpace(statement.Object + " " + statement.Target)}
		}
		switch {
		case effect == Read:
			part.Action = Look
		case effect == Secret:
			part.Action = Reveal
		case part.Action == "" || part.Targets == nil || effect == Unknown:
			part.Action, part.Targets = Run, []string{statement.Text}
		}
		if effect == Unknown {
			part.Cause = Cause{RunsCode, strings.TrimSpace(statement.Verb + " " + statement.Target)}
		}
		parts = append(parts, part)
	}
	return parts
}
