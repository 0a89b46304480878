package sql

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// secretCatalogs hold password hashes or connection strings.
	secretCatalogs = setOf(`pg_shadow pg_authid pg_user_mapping pg_user_mappings _pg_user_mappings user_mapping_options
		pg_subscription pg_hba_file_rules pg_file_settings primary_conninfo global_priv slave_master_info sql_logins
		authentication_string`)
	secretInMySQL = setOf(`user servers`)
	// secretName matches tables and columns: password_hash and api_keys, not password_changed_at or token_count.
	secretName = regexp.MustCompile(`((^|_)(token|pwd)|^pass_?hash|(user|db|smtp)_pass|(^|_)(password|passwd|passphrase|otp_seed|(recovery|backup)_code|secret|credential|(api|private|secret|access|signing|encryption|session)_?key|` +
		`(access|refresh|auth|api|session|reset|bearer|oauth)_?token)s?)(_?(hash|digest|encrypted))?$`)
)

// secrets finds the tables and columns that hold credentials, in a statement that can show them.
func (f *findings) secrets(ts tokens) {
	if !ts.has("select", "table", "copy", "returning", "show") || ts[0].is("create", "alter", "drop", "truncate") && !ts.has("select") ||
		ts[0].is("show") && ts.at(1).is("create", "columns", "full", "index", "indexes", "keys") {
		return
	}
	for i, t := range ts {
		name := t.text
		switch {
		case t.kind < word || t.kind == number:
			continue
		case t.lower == "mysql" && ts.at(i+1).is(".") && secretInMySQL[ts.at(i+2).lower]:
			name += "." + ts[i+2].text
		case t.kind == literal && t.lower != "primary_conninfo" && !namesField(ts, i):
			continue
		case !secretCatalogs[t.lower] && !namesSecret(t.lower):
			continue
		}
		f.add(Statement{Effect: Secret, Verb: "SELECT", Target: name})
	}
}

// namesField reports a string that picks a value: ->> 'password', or a setting's row by key = 'password'.
func namesField(ts tokens, i int) bool {
	return ts.at(i-1).is(">", ".") || ts.at(i-1).is("=") && slices.Contains([]string{"key", "name", "option_name"}, ts.at(i-2).lower)
}

func namesSecret(name string) bool {
	// Most names are ruled out faster than the expression would.
	for _, part := range []string{"pass", "pwd", "secret", "cred", "key", "token", "otp", "_code"} {
		if strings.Contains(name, part) {
			return secretName.MatchString(strings.TrimPrefix(name, "$."))
		}
	}
	return false
}
