package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"nodbot/approvals/effects"
)

func (w *walker) statements(list []*syntax.Stmt) {
	w.stdin.text = nil // one command may take a part of it, and leave the next a different text
	for _, stmt := range list {
		w.statement(stmt)
	}
	if len(list) != 1 {
		w.printed = nil
	}
}

// statement returns the folders that the shell may be in if the statement succeeds.
func (w *walker) statement(stmt *syntax.Stmt) (succeeded []string) {
	defer w.leave()
	if !w.enter() {
		return w.cwds
	}
	stdin := w.stdin
	var diverted bool
	run := func() {
		diverted = w.redirects(stmt)
		succeeded = w.command(stmt.Cmd)
	}
	if stmt.Background {
		w.subshell(run)
	} else {
		run()
	}
	if w.stdin = stdin; diverted {
		w.printed = nil
	}
	if succeeded == nil || stmt.Negated || stmt.Background {
		return w.cwds
	}
	return succeeded
}

func (w *walker) command(command syntax.Command) (succeeded []string) {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		return w.call(c)
	case *syntax.BinaryCmd:
		if c.Op == syntax.Pipe || c.Op == syntax.PipeAll {
			w.pipeline(c)
			return nil
		}
		succeeded = w.chain(c)
	case *syntax.Block:
		w.statements(c.Stmts)
	case *syntax.Subshell:
		w.subshell(func() { w.statements(c.Stmts) })
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			w.perhaps(func() { w.statements(c.Cond); w.statements(c.Then) })
		}
	case *syntax.CaseClause:
		w.expand(c.Word)
		for _, item := range c.Items {
			w.perhaps(func() { w.expandAll(item.Patterns); w.statements(item.Stmts) })
		}
	case *syntax.WhileClause:
		w.repeat(func() { w.statements(c.Cond); w.statements(c.Do) })
	case *syntax.ForClause:
		w.loop(c)
	case *syntax.TestClause:
		w.test(c.X)
	case *syntax.ArithmCmd:
		w.perhaps(func() { w.arithmetic(c.X) })
	case *syntax.DeclClause:
		w.declare(c)
	case *syntax.TimeClause:
		if c.Stmt != nil {
			w.perhaps(func() { w.statement(c.Stmt) })
		}
	case *syntax.FuncDecl:
		w.doubt(effects.RunsCode, c)
		w.perhaps(func() { w.statement(c.Body) })
	default:
		w.doubt(effects.Syntax, c)
	}
	w.printed = nil
	return succeeded
}

// links unrolls a && b || c, or a | b | c, which the parser nests to the left.
func links(last *syntax.BinaryCmd, ops ...syntax.BinCmdOperator) []*syntax.BinaryCmd {
	list := []*syntax.BinaryCmd{last}
	for {
		left := list[len(list)-1].X
		inner, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || !slices.Contains(ops, inner.Op) || left.Negated || len(left.Redirs) > 0 {
			slices.Reverse(list)
			return list
		}
		list = append(list, inner)
	}
}

func (w *walker) chain(last *syntax.BinaryCmd) (succeeded []string) {
	list := links(last, syntax.AndStmt, syntax.OrStmt)
	succeeded = w.statement(list[0].X)
	mark := len(w.assigned)
	for _, link := range list {
		switch before := w.cwds; {
		case link.Op == syntax.AndStmt:
			w.cwds = succeeded
			succeeded = w.statement(link.Y)
			w.cwds = union(w.cwds, before)
		case exits(link.Y):
			w.cwds = succeeded
		default:
			w.forget(mark)
			succeeded = union(succeeded, w.statement(link.Y))
			w.forget(mark)
		}
	}
	w.forget(mark)
	return succeeded
}

func exits(stmt *syntax.Stmt) bool {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	return ok && len(stmt.Redirs)+len(call.Assigns) == 0 && call.Args[0].Lit() == "exit" &&
		(len(call.Args) == 1 || len(call.Args) == 2 && isDigits(call.Args[1].Lit()))
}

func (w *walker) pipeline(last *syntax.BinaryCmd) {
	list := links(last, syntax.Pipe, syntax.PipeAll)
	w.subshell(func() { w.statement(list[0].X) })
	for _, link := range list {
		if w.stdin = (input{fed: true, from: list[0].X}); link.Op == syntax.Pipe {
			w.stdin.lines = w.printed
		}
		if link == list[0] {
			w.stdin.text = w.echoed(link.X)
		}
		if link == last {
			w.perhaps(func() { w.statement(link.Y) }) // zsh runs it in the shell itself
		} else {
			w.subshell(func() { w.statement(link.Y) })
		}
	}
}

// echoed returns the text of a plain "echo WORD". Some shells' echo reads backslashes and flags.
func (w *walker) echoed(stmt *syntax.Stmt) *word {
	call, ok := stmt.Cmd.(*syntax.CallExpr)
	if !ok || len(stmt.Redirs) > 0 || len(call.Args) != 2 || call.Args[0].Lit() != "echo" || len(call.Args[1].Parts) != 1 {
		return nil
	}
	source := w.source(call.Args[1])
	if len(source) < 3 || source[0] != '\'' && source[0] != '"' || source[1] == '-' || strings.ContainsAny(source, "\\$`") {
		return nil
	}
	return &word{text: source[1 : len(source)-1]}
}

// perhaps walks code that may not run, or not to its end.
func (w *walker) perhaps(walk func()) {
	mark, before := len(w.assigned), w.cwds
	walk()
	w.forget(mark)
	w.cwds = union(w.cwds, before)
}

func (w *walker) subshell(walk func()) {
	before := w.cwds
	w.perhaps(walk)
	w.cwds = before
}

// turn walks a loop's body once, and reports whether the next turn could start otherwise.
func (w *walker) turn(body func()) (changed bool) {
	mark, before := len(w.assigned), w.cwds
	w.perhaps(body)
	if len(w.cwds) != len(before) {
		w.cwds = union(w.cwds, []string{""})
		return true
	}
	return len(w.assigned) > mark
}

// repeat walks a body that runs any number of times. Once what it sets is forgotten, one
// more turn stands for all later ones, unless a value that is no number is still spreading.
func (w *walker) repeat(body func()) {
	for again := w.turn(body); again && w.spend(1); {
		demoted := w.demoted
		w.turn(body)
		again = w.demoted > demoted
	}
}

func (w *walker) loop(c *syntax.ForClause) {
	switch loop := c.Loop.(type) {
	case *syntax.CStyleLoop:
		w.perhaps(func() { w.arithmetic(loop.Init) })
		w.repeat(func() { w.arithmetic(loop.Cond); w.statements(c.Do); w.arithmetic(loop.Post) })
	case *syntax.WordIter:
		items := w.expandAll(loop.Items)
		if len(items) == 0 || c.Select {
			items = []word{{kind: dynamic, many: true}}
		}
		for _, item := range items {
			one := item
			one.many = false
			body := func() { w.assign(loop.Name.Value, one, loop); w.statements(c.Do) }
			if item.many {
				w.repeat(body)
			} else {
				w.turn(body)
			}
		}
	}
}

func union(a, b []string) []string {
	for _, dir := range b {
		if !slices.Contains(a, dir) {
			a = append(slices.Clip(a), dir)
		}
	}
	if len(a) > maxFolders {
		return []string{""}
	}
	return a
}

func (w *walker) test(expr syntax.TestExpr) {
	defer w.leave()
	if !w.enter() {
		return
	}
	switch t := expr.(type) {
	case *syntax.Word:
		w.expand(t)
	case *syntax.ParenTest:
		w.test(t.X)
	case *syntax.UnaryTest:
		if t.Op == syntax.TsVarSet || t.Op == syntax.TsRefVar {
			w.doubt(effects.Dynamic, t) // a name may hold an index, which is evaluated
		}
		w.test(t.X)
	case *syntax.BinaryTest:
		x, xIsWord := t.X.(*syntax.Word)
		y, yIsWord := t.Y.(*syntax.Word)
		switch t.Op {
		case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
			if xIsWord && yIsWord {
				w.perhaps(func() { w.arithmetic(x); w.arithmetic(y) })
				return
			}
		case syntax.TsBefore, syntax.TsAfter:
			w.doubt(effects.Syntax, t) // a redirect, to dash
		case syntax.AndTest, syntax.OrTest:
			if _, unary := t.Y.(*syntax.UnaryTest); !unary && t.Op == syntax.OrTest && !startsWithVariable(w.source(t.Y)) {
				w.doubt(effects.Syntax, t) // a command, to dash
			}
		}
		w.test(t.X)
		w.test(t.Y)
	}
}

func startsWithVariable(text string) bool {
	return len(text) > 1 && (text[0] == '$' || text[:2] == `"$`)
}
