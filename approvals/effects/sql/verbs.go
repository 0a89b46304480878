package sql

import (
	"slices"
	"strings"
)

var (
	// changingVerbs change something other than rows.
	changingVerbs = setOf(`create alter grant revoke comment rename vacuum analyze analyse reindex cluster refresh optimize repair
		lock unlock checkpoint notify listen unlisten flush kill shutdown attach detach reassign security import install uninstall
		set reset discard begin start commit end rollback abort savepoint release stop change`)
	rowVerbs         = setOf(`insert update delete merge replace`)
	transactionWords = setOf(`transaction work deferred read only isolation level serializable repeatable committed uncommitted`)
	explainOptions   = setOf(`analyze analyse verbose query plan extended partitions format json tree traditional`)
	// fillers stand between a verb and its target.
	fillers = setOf(`from into only table tables if not exists concurrently low_priority high_priority delayed quick ignore
		or replace rollback abort fail temp temporary unlogged unique materialized virtual foreign full verbose analyze outfile dumpfile`)
	objects = setOf(`table index view database schema sequence function procedure trigger type extension role user policy
		publication subscription tablespace event domain server`)
	objectModifiers = setOf(`or replace temp temporary unlogged unique materialized virtual foreign`)
	// harmlessSettings last for the session, and do not alter what a later statement acts on.
	harmlessSettings = setOf(`statement_timeout lock_timeout max_execution_time`)
)

func (f *findings) statement(ts tokens) {
	first := ts.at(0)
	s := Statement{Effect: Unknown, Verb: verb(first)}
	switch {
	case first.is("select", "with", "values", "table", "(") || first.in(rowVerbs):
		f.query(ts)
		return
	case first.is("explain", "describe", "desc"):
		f.explain(ts)
		return
	case first.is("show"):
		f.show(ts)
		return
	case first.is("copy"):
		f.copy(ts)
		return
	case first.is("drop", "create", "alter"):
		f.definition(ts)
		return
	case first.is("pragma"):
		s.Effect, s.Target = pragma(ts)
	case first.is("truncate", "purge"):
		s.Effect, s.Target = Destroy, ts.names(ts.past(1, fillers))
	case first.is("use") && len(ts) == 2 && ts[1].isName() && ts[1].lower != "mysql": // where "user" holds passwords
		s.Effect, s.Target = Read, ts[1].text
	case first.is("set") && harmlessSet(ts):
		s.Effect = Read
	case first.is("call", "exec", "execute"):
		s.Target = ts.names(1)
	case first.is("begin") && !begins(ts) && !ts.at(1).is("immediate", "exclusive") && !ts.at(1).in(transactionWords):
		// A block of code.
	case first.in(changingVerbs):
		s.Effect = Change
		if first.is("vacuum", "analyze", "reindex", "lock", "optimize", "rename", "set") {
			s.Target = ts.names(ts.past(1, fillers))
		}
		f.add(s)
		f.calls(ts, first.is("set"))
		return
	}
	f.add(s)
}

func verb(t token) string {
	if t.kind != word {
		return ""
	}
	return strings.ToUpper(t.text)
}

func begins(ts tokens) bool {
	return (ts[0].is("begin") || ts[0].is("start") && ts.at(1).is("transaction")) && ts.past(1, transactionWords) == len(ts)
}

func ends(ts tokens) bool {
	return ts[0].is("commit", "rollback", "end") && ts.past(1, transactionWords) == len(ts)
}

func harmlessSet(ts tokens) bool {
	if ts.at(1).is("local", "session") {
		ts = ts[1:]
	}
	if ts.at(1).is("transaction") {
		return ts.past(1, transactionWords) == len(ts)
	}
	return len(ts) == 4 && ts[1].in(harmlessSettings) && ts[2].is("=", "to") && (ts[3].kind == number || ts[3].kind == literal)
}

// explain judges EXPLAIN, which runs its statement only with ANALYZE.
func (f *findings) explain(ts tokens) {
	i := 1
	if ts.at(1).is("(") && !ts.at(2).is("select", "with", "values", "table", "(") {
		i = max(1, slices.IndexFunc(ts, func(t token) bool { return t.is(")") })+1)
	}
	for ts.at(i).in(explainOptions) || ts.at(i).is("=") {
		i++
	}
	runs := slices.ContainsFunc(ts[:i], func(t token) bool { return t.lower == "analyze" || t.lower == "analyse" })
	body, read := ts[i:], Statement{Effect: Read, Verb: verb(ts[0])}
	switch {
	case body.at(0).is("explain", "describe", "desc"):
		f.add(Statement{Effect: Unknown, Verb: read.Verb})
	case i == 1 && isOneName(body) && !body[0].in(changingVerbs):
		read.Target = body.names(0)
		f.add(read)
	case !runs && body.at(0).in(rowVerbs):
		read.Target = rows(body).Target
		f.add(read)
		f.calls(body, true) // the planner may call them
	default:
		f.statement(body)
	}
}

func isOneName(ts tokens) bool {
	return ts.at(0).isName() && (len(ts) == 1 || len(ts) == 3 && ts[1].is(".") && ts[2].isName())
}

func (f *findings) show(ts tokens) {
	s := Statement{Effect: Read, Verb: "SHOW"}
	// These print password hashes.
	if ts.at(1).is("grants") || ts.at(1).is("create") && ts.at(2).is("user", "server") {
		s.Effect = Secret
	}
	f.add(s)
	if ts.at(1).is("create") {
		ts = ts[1:]
	}
	f.clauses(ts[1:])
	f.calls(ts, true)
}

func (f *findings) copy(ts tokens) {
	s := Statement{Effect: Change, Verb: "COPY", Target: ts.names(1)}
	direction := ts.outer("to", "from")
	switch end := ts.at(direction + 1); {
	case direction < 0 || end.is("program"):
		s.Effect = Unknown
	case ts[direction].is("to") && end.is("stdout"):
		s.Effect = Read
	case ts[direction].is("from") && !end.is("stdin"):
		f.add(s)
		s = Statement{Effect: Secret, Verb: "COPY", Target: end.text} // any file of the server
	}
	f.add(s)
	if direction > 0 && ts.at(1).is("(") {
		f.clauses(ts[1:direction])
		f.calls(ts[1:direction], true)
	}
}

// definition judges CREATE, ALTER and DROP.
func (f *findings) definition(ts tokens) {
	s := Statement{Effect: Change, Verb: verb(ts[0])}
	if i := ts.past(1, objectModifiers); ts.at(i).in(objects) {
		s.Object = ts[i].lower
		if i = ts.past(i+1, fillers); !ts.at(i).is("on") {
			s.Target = ts.names(i)
		}
	}
	if ts[0].is("drop") || ts.at(2).is("replace") && (s.Object == "table" || s.Object == "database") {
		s.Effect = Destroy
	}
	for i, t := range ts {
		if ts[0].is("alter") && t.is("drop", "truncate", "discard") && !ts.at(i+1).is("default", "not") {
			s.Effect = Destroy
		}
	}
	f.add(s)
	f.calls(ts, false)
	// CREATE TABLE ... AS runs its query.
	if i := ts.outer("as", "select"); i > 0 && s.Object == "table" {
		f.clauses(ts[i:])
		f.calls(ts[i:], true)
	}
}
