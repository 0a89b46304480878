package sql

import "strings"

// calls finds the functions in ts that do more than read. With strict, so does any that is not listed.
func (f *findings) calls(ts tokens, strict bool) {
	var openers []int // where each open parenthesis is
	var opened int    // where the one closed last was
	for i, t := range ts {
		before, after := ts.at(i-1), ts.at(i+1)
		switch {
		case t.is("("):
			openers = append(openers, i)
			if strict && before.is("]") {
				f.add(Statement{Effect: Unknown, Verb: "CALL", Target: ts.at(i - 2).text})
			}
		case t.is(")") && len(openers) > 0:
			opened, openers = openers[len(openers)-1], openers[:len(openers)-1]
		case t.kind == literal && (t.lower == "fsdir" || t.lower == "pragma_optimize"): // SQLite takes a string for a table's name
			f.add(Statement{Effect: Unknown, Verb: "CALL", Target: t.text})
		case !t.isName():
		case actingFunctions[t.lower] != "": // some dialects need no parentheses
			f.add(Statement{Effect: actingFunctions[t.lower], Verb: "CALL", Target: t.text})
		case !strict:
		case after.is("(") && !harmlessCall(ts, i) && !listsColumns(ts, i, opened), mayBeCall(ts, i):
			f.add(Statement{Effect: Unknown, Verb: "CALL", Target: t.text})
		}
	}
}

func harmlessCall(ts tokens, i int) bool {
	if ts.at(i - 1).is(".") {
		return ts.at(i-2).lower == "pg_catalog" && harmlessFunctions[ts[i].lower]
	}
	// A quoted name may differ from the listed one by its case.
	return ts[i].in(harmlessFunctions) || ts[i].in(beforeParenthesis) ||
		ts[i].is("materialized") && ts.at(i-1).is("as", "not")
}

// mayBeCall reports whether the name at i may be PostgreSQL's other way to call a function: (x).f is f(x).
func mayBeCall(ts tokens, i int) bool {
	name, qualifier := ts[i].lower, ts.at(i-2)
	switch {
	case name == "pg_catalog":
		return !ts.at(i + 1).is(".") // as an alias it would pass for the schema below
	case strings.HasPrefix(name, "pragma_"): // SQLite calls these without parentheses
		return !harmlessFunctions[name]
	}
	if !ts.at(i-1).is(".") || harmlessFunctions[name] {
		return false
	}
	system := strings.HasPrefix(name, "pg_") && !strings.HasPrefix(name, "pg_stat_statements") ||
		strings.HasPrefix(name, "lo_") || strings.HasPrefix(name, "dblink") || strings.HasPrefix(name, "binary_upgrade_")
	return !qualifier.isName() && !qualifier.is("]") || system && qualifier.lower != "pg_catalog"
}

// listsColumns reports whether the name at i, before a parenthesis, is a table's and no function's.
func listsColumns(ts tokens, i, opened int) bool {
	before := ts.at(i - 1)
	switch {
	case before.is("as", "into"), before.is(".") && ts.at(i-3).is("into"):
		return true
	case before.is(")"): // an alias: generate_series(1, 9) g(n)
		return ts.at(opened-1).is("from", "join", "lateral", "generate_series", "unnest")
	case before.is("with", "recursive", ","): // WITH t(a, b) AS (SELECT
		for i += 2; ts.at(i).isName() && ts.at(i+1).is(","); {
			i += 2
		}
		return ts.at(i+1).is(")") && ts.at(i+2).is("as") && ts.at(i+3).is("(") &&
			(ts.at(i+4).is("select", "with") || ts.at(i+4).is("values") && ts.at(i+5).is("("))
	}
	return false
}
