package shell

import (
	"path"
	"regexp"
	"slices"

	"nodbot/approvals/effects/programs"
)

// output tells what lines a command prints, where they are paths or numbers that another may take in.
func (w *walker) output(in *invocation) []word {
	filters := len(in.operands) == 0
	switch in.name {
	case "pwd":
		if in.onlyFlags() {
			return []word{w.cwd()}
		}
	case "wc":
		if filters && len(in.flags) == 1 && in.onlyFlags("-l", "-c", "-w") {
			return []word{someNumber}
		}
	case "seq":
		if in.onlyFlags() && !slices.ContainsFunc(in.operands, func(a argument) bool { return !a.isNumber() }) {
			return []word{{text: "*", kind: number, many: true}}
		}
	case "sort", "uniq", "head", "tail":
		if filters && in.onlyFlags("-n", "-r", "-u", "-V") {
			return w.fewer(in)
		}
	case "git merge-base", "git rev-list", "git rev-parse", "docker ps", "docker images", "kubectl get", "pgrep", "pidof":
		if printsIDs(in) {
			return []word{{kind: dynamic, many: true, plain: true}}
		}
	case "git diff":
		if in.has("--name-only") && in.onlyFlags("--name-only", "--cached", "--staged", "--diff-filter") {
			return []word{anyTracked}
		}
	case "rg":
		return ripgrepped(in)
	case "ls":
		return listed(in)
	case "git ls-files":
		if in.onlyFlags("-z") {
			return tracked(in)
		}
	case "grep":
		if len(in.operands) == 1 && in.onlyFlags("-v", "-i", "-E", "-F") {
			return w.fewer(in)
		}
		return matching(in)
	}
	return nil
}

// printsIDs reports whether a command prints only hashes, process numbers or a cluster's names.
// A branch or a tag is not among them, since its name may start with a dash.
func printsIDs(in *invocation) bool {
	switch in.name {
	case "git rev-parse": // it repeats any operand that is no revision
		return in.onlyFlags("--short") && len(in.operands) == 1 && in.operands[0].word == word{text: "HEAD"}
	case "docker ps", "docker images":
		return in.has("-q", "--quiet") && in.onlyFlags("-q", "--quiet", "-a", "--all", "-l", "-f", "--filter")
	case "kubectl get":
		outputs := in.all(programs.Text)
		return len(outputs) == 1 && in.onlyFlags("-o", "--output", "-n", "--namespace", "--context", "-l", "--selector", "--field-selector", "--sort-by") &&
			(outputs[0].text == "name" || len(in.operands) == 1 && podNames.MatchString(in.operands[0].text+" "+outputs[0].text))
	}
	return in.onlyFlags("-f", "-x", "-n", "-o", "--max-count", "--reverse", "--no-merges")
}

var podNames = regexp.MustCompile(`^(po|pods?) jsonpath=\{\.items\[(\*|0)\]\.metadata\.name\}$`)

// fewer is some of the lines that came in.
func (w *walker) fewer(in *invocation) []word {
	lines := slices.Clone(w.stdin.lines)
	if len(lines) == 1 && in.name == "head" && len(in.shape) == 2 && in.shape[1].text == "-1" {
		lines[0].many = false
	}
	return lines
}

func paths(pattern string) word { return word{text: pattern, kind: glob, many: true} }

// listed is for globs of files: of a folder, ls prints the entries.
func listed(in *invocation) (lines []word) {
	for _, a := range in.operands {
		if !in.onlyFlags("-1", "-t", "-r", "-d") || a.kind != glob || path.Ext(a.text) == "" && !in.has("-d") {
			return nil
		}
		lines = append(lines, paths(a.text))
	}
	return lines
}

var anyTracked = word{text: "./**/*", kind: glob, many: true, split: true}

// ripgrepped is what rg -l and rg --files print.
func ripgrepped(in *invocation) (lines []word) {
	if !in.has("-l", "--files") || !in.onlyFlags("-l", "--files", "-i", "-F", "-w", "-t", "--type") {
		return nil
	}
	starts := in.all(programs.Visible, programs.List)
	if starts == nil {
		return []word{anyTracked}
	}
	for _, a := range starts {
		if a.kind != literal {
			return nil
		}
		lines = append(lines, paths(a.text), paths(a.text+"/**/*"))
	}
	return lines
}

func tracked(in *invocation) (lines []word) {
	if len(in.operands) == 0 {
		return []word{anyTracked}
	}
	for _, a := range in.operands {
		if a.kind != literal || path.Dir(a.text) != "." || path.Ext(a.text) == "" || a.text[0] != '*' {
			return nil
		}
		lines = append(lines, word{text: "./**/" + a.text, kind: glob, many: true, split: true})
	}
	return lines
}

// matching is what grep -l prints.
func matching(in *invocation) (lines []word) {
	if !in.has("-l") || !in.onlyFlags("-l", "-r", "-i", "-E", "-F", "-w", "--include") {
		return nil
	}
	filters := in.search().Filters
	if filters == nil {
		filters = []string{"*"}
	}
	for _, a := range in.all(programs.Read, programs.Search) {
		if a.kind == dynamic || len(lines) > MaxWords {
			return nil
		}
		if a.role == programs.Read {
			lines = append(lines, paths(a.text))
			continue
		}
		for _, filter := range filters {
			lines = append(lines, paths(a.text+"/**/"+filter))
		}
	}
	return lines
}
