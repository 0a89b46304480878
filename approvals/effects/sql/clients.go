package sql

import (
	"regexp"
	"strings"
)

// harmlessCommand matches the lines for psql and sqlite3 that only describe or format. It is narrow
// because these clients run a shell for backticks, and take several commands on a line.
var harmlessCommand = regexp.MustCompile(`^(` +
	`\\(d(|t|i|v|m|s|n|f|u|g|p|x|b|T|D|E|P|ti|tv)S?\+?|l\+?|list|z|sf|sv)( +([\w.*]|"\w+")+)?|` +
	`\\(x|timing)( +(on|off|auto))?|\\conninfo|\\q|\\pset +pager +off|` +
	`\.(tables|schema|fullschema|indexes|indices)( +([\w.%]+|'[\w.%]+'|"[\w.%]+"))?|` +
	`\.(databases|dbinfo|show|quit|exit)|\.(headers?|timer) +(on|off)|\.mode +\w+|\.width( +\d+)+` +
	`) *;?$`)

// judgeCommand judges a line that the client carries out itself.
func judgeCommand(text string) Statement {
	fields := strings.Fields(text)
	s := Statement{Effect: Unknown, Verb: fields[0]}
	if harmlessCommand.MatchString(text) {
		s.Effect, s.Target = Read, strings.Trim(strings.Join(fields[1:], " "), `"';`)
	}
	return s
}

var (
	// reportingPragmas only report, with an argument or without.
	reportingPragmas = setOf(`table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check
		integrity_check quick_check database_list collation_list function_list module_list pragma_list compile_options
		page_count freelist_count data_version`)
	// settingPragmas report without an argument, and set with one.
	settingPragmas = setOf(`journal_mode user_version schema_version application_id page_size cache_size foreign_keys synchronous
		auto_vacuum encoding busy_timeout locking_mode temp_store mmap_size max_page_count wal_autocheckpoint query_only`)
)

func pragma(ts tokens) (Effect, string) {
	if ts.at(2).is(".") {
		ts = ts[2:]
	}
	name := ts.at(1)
	bare, argument := len(ts) == 2, len(ts) == 5 && ts[2].is("(") && ts[4].is(")")
	switch {
	case name.in(reportingPragmas) && (bare || argument), name.in(settingPragmas) && bare:
		return Read, name.text
	case name.in(settingPragmas), name.is("optimize", "wal_checkpoint", "incremental_vacuum"):
		return Change, name.text
	}
	return Unknown, name.text
}
