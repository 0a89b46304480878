package shell

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
)

// variables is what is known of those that the command itself has set.
type variables struct {
	values map[string]word
	// numeric holds for a name to which only numbers were ever assigned.
	numeric map[string]bool
	// demoted counts the names that have ceased to be numeric.
	demoted int
	// assigned logs each assignment, so that a branch's can be forgotten.
	assigned []string
}

func (v *variables) set(name string, value word) {
	if v.values == nil {
		v.values, v.numeric = map[string]word{}, map[string]bool{}
	}
	numeric, seen := v.numeric[name]
	v.numeric[name] = (numeric || !seen) && value.isNumber()
	if numeric && !v.numeric[name] {
		v.demoted++
	}
	v.values[name] = value
	v.assigned = append(v.assigned, name)
}

func (w *walker) forget(mark int) {
	w.spend((len(w.assigned) - mark) / 16)
	for _, name := range w.assigned[mark:] {
		delete(w.values, name)
	}
}

func (x word) isNumber() bool { return x.kind == number || x.kind == literal && isDigits(x.text) }

var (
	secretName = regexp.MustCompile(`(?i)secret|token|passw|passphrase|credential|private|(^|_)(pass|pwd|pat|auth|dsn|cookie|jwt|sk)(_|$)|connection_string|(api|_)keys?(_|$)|^key$|(database|db|redis|mongo|mongodb|amqp|postgres|webhook)_ur[il]`)
	// steering names change how the shell or the programs that it starts behave, even with no export.
	steering = regexp.MustCompile(`^(IFS|ENV|PWD|OLDPWD|SHELL|PS[0-4]|POSIXLY_CORRECT|EDITOR|VISUAL|BROWSER|TMPDIR|RANDOM|SRANDOM|SECONDS|HISTCMD|OPTIND|NULLCMD|READNULLCMD|ZDOTDIR|KUBECONFIG|TAPE|GZIP|CC|CXX|_)$` +
		`|^(LD_|DYLD_|BASH|ZSH|GIT_|GH_|SSH_|SSL_|LESS|GO|PYTHON|NODE_|NPM_|npm_|PIP_|UV_|CARGO_|RUST|PERL|RUBY|JAVA|DOCKER_|AWS_|AZURE_|CLOUDSDK_|HELM_|TF_|PG|MYSQL_|XDG_|SYSTEMD_|PROMPT)` +
		`|(^|[^_]|LIBRARY_|CONFIG_)PATH$|(HOME|PAGER|OPTS|OPTIONS|FLAGS|IGNORE|_PROXY|_proxy)$|^(path|cdpath|fpath|module_path)$`)
	publicName = regexp.MustCompile(`^(PATH|USER|LOGNAME|USERNAME|SHELL|TERM|LANG|LC_[A-Z]+|TZ|TMPDIR|HOSTNAME|OSTYPE|EDITOR|PAGER|DISPLAY|CI|OLDPWD|VIRTUAL_ENV|CONDA_PREFIX|CONDA_DEFAULT_ENV|NODE_ENV|GO(ROOT|PATH|FLAGS|OS|ARCH|BIN|MODCACHE)|CARGO_HOME|NAMESPACE|PORT|PYTHONPATH|JAVA_HOME|KUBECONFIG|AWS_PROFILE|AWS_REGION|BASH_VERSION|ZSH_VERSION|BASH_REMATCH|PIPESTATUS|REPLY|XDG_[A-Z_]+)$`)
	// aiming names pick the account or the database, so Always for one must not cover another.
	aiming = regexp.MustCompile(`^(AWS_(PROFILE|REGION|DEFAULT_REGION)|PG(HOST|PORT|USER|DATABASE))$`)
	// harmlessSetting is what may be put in a program's environment.
	harmlessSetting = regexp.MustCompile(`^((LANG|LANGUAGE|LC_[A-Z]+|TERM|COLUMNS|LINES|NO_COLOR|FORCE_COLOR|CLICOLOR|CI|PYTHONUNBUFFERED|PYTHONDONTWRITEBYTECODE|RUST_BACKTRACE|GIT_TERMINAL_PROMPT|GIT_OPTIONAL_LOCKS|AWS_PROFILE|AWS_(DEFAULT_)?REGION|PGUSER|PGPASSWORD|PGDATABASE|PGPORT|MYSQL_PWD|GOOS|GOARCH|CGO_ENABLED)=[\w.@-]*|PGHOST=(localhost|127\.0\.0\.1)|TZ=[\w+/-]*|(GIT_|GH_|AWS_|SYSTEMD_)?PAGER=(cat)?)$`)
)

func (w *walker) assign(name string, value word, node syntax.Node) {
	if strings.ToLower(name) != name || strings.Contains(name, "path") || strings.Contains(name, "_") {
		if name != "_" && steering.MatchString(name) {
			w.add(effects.Doubt(effects.Environment, name), w.source(node))
		}
	}
	if name != "_" {
		w.set(name, value)
	}
}

// assignedValue returns the value of NAME=value, in which nothing is split or matched.
func (w *walker) assignedValue(a *syntax.Assign) word {
	if a.Index != nil {
		w.arithmetic(a.Index)
	}
	if a.Array != nil {
		for _, element := range a.Array.Elems {
			w.arithmetic(element.Index)
			w.expand(element.Value)
		}
	}
	var value word
	if a.Value != nil && len(a.Value.Parts) == 1 && isExpansion(a.Value.Parts[0]) {
		value = w.value(a.Value.Parts[0])
	} else {
		value = w.expand(a.Value)
	}
	// Only bash expands a tilde after a colon.
	if a.Append || a.Index != nil || a.Array != nil || value.many || strings.Contains(value.text, ":~") {
		return word{kind: dynamic}
	}
	return value
}

func isExpansion(part syntax.WordPart) bool {
	switch part.(type) {
	case *syntax.ParamExp, *syntax.CmdSubst:
		return true
	}
	return false
}

// setting judges NAME=value in a program's environment. Its shape is itself, where that is safe to offer.
func setting(name string, value word) effects.Part {
	if value.kind == literal && harmlessSetting.MatchString(name+"="+value.text) {
		if aiming.MatchString(name) {
			return effects.Part{Shape: name + "=" + value.text}
		}
		return effects.Part{}
	}
	part := effects.Doubt(effects.Environment, name)
	if value.kind == literal && !secretName.MatchString(name) {
		part.Shape = name + "=" + quote(value.text)
	}
	return part
}

func (w *walker) declare(c *syntax.DeclClause) {
	names := 0
	for _, a := range c.Args {
		switch {
		case a.Name == nil:
			w.expand(a.Value)
			w.doubt(effects.UnlistedFlag, c) // -n and -i make later assignments do more
			if a.Value != nil && a.Value.Lit() == "-p" {
				names = -len(c.Args)
			}
			continue
		case a.Naked:
			w.doubt(effects.Environment, c)
		case c.Variant.Value == "export":
			value := w.assignedValue(a)
			part := setting(a.Name.Value, value)
			if part.Effects == 0 && part.Shape != "" && len(w.exported) <= maxShape {
				w.exported += part.Shape + " "
			}
			// It would hold for any command after it, so none that steers one has a shape.
			if part.Shape != "" && !steering.MatchString(a.Name.Value) {
				part.Shape = "export " + part.Shape
			} else {
				part.Shape = ""
			}
			w.add(part, w.source(c))
			w.set(a.Name.Value, value)
		default:
			w.doubt(effects.Environment, c) // it may fail, or make later assignments fail
			w.assignedValue(a)
		}
		names++
	}
	if names <= 0 {
		w.add(revealed("env"), w.source(c))
	}
}

func revealed(what string) effects.Part {
	return effects.Part{Effects: effects.Read | effects.Secret, Action: effects.Reveal, Targets: []string{what}}
}

func (w *walker) parameter(p *syntax.ParamExp) word {
	if p.Param == nil || p.Excl || p.NestedParam != nil || p.Flags != nil {
		w.doubt(effects.Dynamic, p)
		return word{kind: dynamic}
	}
	value, plain := w.variable(p), p.Index == nil && p.Slice == nil && p.Repl == nil && p.Exp == nil
	all := p.Param.Value == "@"
	// Inside double quotes, single ones here may hide nothing from bash.
	if !plain && strings.Contains(w.source(p), "'") {
		w.doubt(effects.Dynamic, p)
	}
	w.perhaps(func() {
		if index, ok := p.Index.(*syntax.Word); ok && (index.Lit() == "@" || index.Lit() == "*") {
			all = true
		} else {
			w.arithmetic(p.Index)
		}
		if p.Slice != nil {
			w.arithmetic(p.Slice.Offset)
			w.arithmetic(p.Slice.Length)
		}
		if p.Repl != nil {
			w.expand(p.Repl.Orig)
			w.expand(p.Repl.With)
		}
		if p.Exp != nil {
			op := p.Exp.Op
			if op == syntax.OtherParamOps || op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull {
				w.doubt(effects.Dynamic, p)
			}
			all = w.expand(p.Exp.Word).many || all
		}
	})
	switch {
	case p.Length:
		return someNumber
	case !plain || all:
		return word{kind: dynamic, many: all, split: all}
	}
	return value
}

func (w *walker) variable(p *syntax.ParamExp) word {
	name := p.Param.Value
	if value, ok := w.values[name]; ok {
		return value
	}
	switch name {
	case "HOME":
		return word{text: w.place.Home}
	case "PWD":
		return w.cwd()
	case "?", "#", "$", "!", "RANDOM", "UID", "EUID", "PPID", "SECONDS", "LINENO":
		return someNumber
	}
	onlyIfSet := p.Length || p.Exp != nil && (p.Exp.Op == syntax.AlternateUnset || p.Exp.Op == syntax.AlternateUnsetOrNull)
	_, own := w.numeric[name]
	switch upper := strings.ToLower(name) != name; {
	case onlyIfSet || publicName.MatchString(name):
	case (upper || !own) && secretName.MatchString(name):
		w.add(revealed("$"+name), w.source(p))
	case (upper || strings.HasSuffix(name, "_proxy")) && !own:
		w.add(effects.Doubt(effects.MayReveal, "$"+name), w.source(p))
	case w.numeric[name]:
		return someNumber
	}
	return word{kind: dynamic}
}

func (w *walker) cwd() word {
	if len(w.cwds) > 1 || w.cwds[0] == "" || w.remote || strings.HasPrefix(w.cwds[0], files.Somewhere) || strings.ContainsAny(w.cwds[0], "*?[") {
		return word{kind: dynamic}
	}
	return word{text: w.cwds[0]}
}

// arithmetic allows only numbers: bash evaluates any other value, and a[$(command)] runs.
func (w *walker) arithmetic(expr syntax.ArithmExpr) {
	defer w.leave()
	if !w.enter() {
		return
	}
	switch e := expr.(type) {
	case nil:
	case *syntax.ParenArithm:
		w.arithmetic(e.X)
	case *syntax.UnaryArithm:
		if w.arithmetic(e.X); e.Op == syntax.Inc || e.Op == syntax.Dec {
			w.count(e.X)
		}
	case *syntax.BinaryArithm:
		if e.Op != syntax.Assgn {
			w.arithmetic(e.X)
		}
		w.arithmetic(e.Y)
		if op := e.Op.String(); strings.HasSuffix(op, "=") && !slices.Contains([]string{"==", "!=", "<=", ">="}, op) {
			w.count(e.X)
		}
	case *syntax.Word:
		value, known := w.values[e.Lit()]
		if !w.numeric[e.Lit()] && (!known || !value.isNumber()) && !w.expand(e).isNumber() {
			w.doubt(effects.Dynamic, e)
		}
	default:
		w.doubt(effects.Syntax, expr)
	}
}

func (w *walker) count(target syntax.ArithmExpr) {
	if name, ok := target.(*syntax.Word); ok && isName(name.Lit()) {
		w.assign(name.Lit(), someNumber, target)
	} else {
		w.doubt(effects.Dynamic, target)
	}
}
