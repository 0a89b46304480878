package sql

import "strings"

var (
	// outOfPlace start a statement. SQL Server needs no semicolon before one, so a query may not hold them.
	outOfPlace = setOf(`drop create alter truncate grant revoke deny exec execute shutdown kill dbcc reconfigure waitfor
		backup restore writetext updatetext procedure`)
	// takesFrom are the functions with a FROM among their arguments.
	takesFrom = setOf(`extract trim substring substr overlay`)
)

// query judges a statement that reads or writes rows.
func (f *findings) query(ts tokens) {
	if !ts[0].in(rowVerbs) {
		s := Statement{Effect: Read, Verb: "SELECT"}
		if from := ts.outer("from", "table"); from >= 0 {
			s.Target = ts.names(from + 1)
		}
		f.add(s)
	}
	f.clauses(ts)
	f.calls(ts, true)
}

// clauses finds what makes a query more than a read, however deep it is.
func (f *findings) clauses(ts tokens) {
	var openers tokens // what stands before each open parenthesis
	writes := 0
	for i, t := range ts {
		before, after := ts.at(i-1), ts.at(i+1)
		switch {
		case t.is("("):
			openers = append(openers, before)
		case t.is(")"):
			openers = openers[:max(0, len(openers)-1)]
		case t.is(":") && after.is("="):
			f.add(Statement{Effect: Change, Verb: "SET", Target: before.text})
		case t.kind != word:
		case t.is("for") && after.is("update", "share", "no", "key"), t.is("lock") && after.is("in"):
			f.add(Statement{Effect: Change, Verb: "LOCK"})
		case t.is("next") && after.is("value"):
			f.add(Statement{Effect: Change, Verb: "CALL", Target: "nextval"})
		case t.is("update") && before.is("for", "key", "do"):
		case t.is("replace", "truncate", "insert") && after.is("(") && i > 0: // also functions
		case t.is("replace") && (before.is("or") || i > 0 && !after.is("into")):
		case t.in(rowVerbs):
			// Describing one reads on to the end, so only the first few are described.
			if writes++; writes > maxFindings {
				f.add(rows(ts[i : i+1]))
			} else {
				f.add(rows(ts[i:]))
			}
		case t.is("into") && writes == 0:
			writes++
			f.add(Statement{Effect: Change, Verb: "SELECT", Target: ts.names(ts.past(i, fillers))})
		case t.in(outOfPlace) && !after.is("("):
			f.add(Statement{Effect: Unknown, Verb: verb(t)})
		case t.is("from", "join") && namesFile(after) && !before.is("distinct") && !openers.at(len(openers)-1).in(takesFrom):
			f.add(Statement{Effect: Unknown, Verb: "SELECT", Target: after.text})
		}
	}
}

// namesFile reports whether DuckDB would take a table's name for a file's.
func namesFile(t token) bool {
	return t.kind == literal || t.kind == quoted && strings.Contains(t.text, "/")
}

// rows describes the INSERT, UPDATE, DELETE, MERGE or REPLACE that ts starts with.
func rows(ts tokens) Statement {
	s := Statement{Effect: Change, Verb: verb(ts[0])}
	if i := ts.past(1, fillers); !ts.at(i).is("set", "values", "when") {
		s.Target = ts.names(i)
	}
	if ts[0].is("delete") {
		s.Effect = Destroy
	}
	s.Where = ts[0].is("update", "delete") && ts.outer("where") >= 0
	return s
}
