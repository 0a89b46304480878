package shell

import (
	"slices"
	"strings"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/programs"
)

// find takes an expression, which a table cannot describe.
var (
	findSwitches = strings.Fields(`( ) ! , -a -and -o -or -not -print -print0 -ls -prune -quit -true -false -empty -depth
		-xdev -mount -readable -writable -executable -nouser -nogroup -daystart -noleaf -follow`)
	findTests = strings.Fields(`-name -iname -path -ipath -wholename -iwholename -regex -iregex -regextype -lname -ilname
		-type -xtype -maxdepth -mindepth -size -perm -user -group -uid -gid -links -inum -samefile -fstype -printf
		-mtime -atime -ctime -mmin -amin -cmin -newer -anewer -cnewer -newermt -newerct -newerat`)
)

func (w *walker) find(words []word, source string) {
	part := effects.Part{Effects: effects.Read, Action: effects.Look}
	words = words[1:]
	for len(words) > 0 && slices.Contains([]string{"-L", "-H", "-P", "-E"}, words[0].text) && words[0].kind == literal {
		words = words[1:]
	}
	var starts []word
	for ; len(words) > 0 && strings.IndexAny(words[0].text, "-(!") != 0; words = words[1:] {
		if w.mayBeFlag(words[0]) {
			part.Add(effects.Doubt(effects.Dynamic, words[0].shown()))
		}
		starts = append(starts, words[0])
		part.Add(w.file(programs.List, words[0]))
	}
	if starts == nil {
		starts = []word{{text: "."}}
	}
	found, printsPaths := foundBy(starts, words), true
	// With any other test, the globs would name more files than it deletes.
	byName := !slices.ContainsFunc(words, func(x word) bool {
		return strings.IndexAny(x.text, "-!") == 0 && !slices.Contains([]string{"-name", "-type", "-delete"}, x.text)
	})
	for len(words) > 0 && w.spend(1) {
		x := words[0]
		words = words[1:]
		printsPaths = printsPaths && !slices.Contains([]string{"-ls", "-printf", "-exec", "-execdir", "-ok", "-okdir"}, x.text)
		switch {
		case x.kind != literal:
			part.Add(effects.Doubt(effects.Dynamic, x.shown()))
		case slices.Contains(findSwitches, x.text):
		case slices.Contains(findTests, x.text) && len(words) > 0:
			// Of the names that *.py stands for, none is an action.
			if value := words[0]; value.split || value.many && !strings.Contains(value.text, ".") {
				part.Add(effects.Doubt(effects.Dynamic, value.shown()))
			}
			words = words[1:]
		case x.text == "-delete":
			for _, file := range found {
				part.Add(w.file(programs.Delete, file))
			}
		case slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, x.text):
			words = w.findExec(words, found, strings.HasSuffix(x.text, "dir"), &part)
		default:
			part.Add(effects.Doubt(effects.UnlistedFlag, "find "+x.text))
		}
	}
	if part.Action == effects.Delete && !byName {
		part.Action = effects.Run
	}
	w.add(part, source)
	if w.printed = nil; printsPaths {
		w.printed = found
	}
}

// findExec judges the command of an -exec, and returns the words after it.
func (w *walker) findExec(words, found []word, elsewhere bool, part *effects.Part) []word {
	for end, x := range words {
		if x.kind != literal {
			part.Add(effects.Doubt(effects.Dynamic, x.shown())) // it may be the ;
		}
		batch := x.text == "+" && end > 0 && words[end-1].text == "{}"
		if end == 0 || x.text != ";" && !batch {
			continue
		}
		command := replace(words[:end], "{}", found)
		command[len(command)-1].many = command[len(command)-1].many || batch
		child := w.child(false)
		if elsewhere {
			child.cwds = []string{""}
		}
		if w.spend(len(command)) {
			child.wrapped(command)
		}
		return words[end+1:]
	}
	part.Add(effects.Doubt(effects.BadArgument, "find -exec"))
	return nil
}

// foundBy returns globs that cover all that find hands on.
func foundBy(starts, expression []word) (found []word) {
	names := requiredNames(expression)
	for _, start := range starts {
		if start.kind == dynamic || len(starts)*len(names) > maxFolders*maxFolders {
			return []word{{kind: dynamic, many: true}}
		}
		for _, name := range names {
			found = append(found, paths(strings.TrimSuffix(start.text, "/")+"/**/"+name))
		}
	}
	return found
}

// requiredNames returns the -name globs of which a file must match one, in the plain
// cases: they come before any action, and -o stands only between two of them.
func requiredNames(expression []word) (names []string) {
	all := []string{"*"}
	text := func(i int) string {
		if i < 0 || i >= len(expression) {
			return ""
		}
		return expression[i].text
	}
	isName := func(i int) bool {
		return (text(i) == "-name" || text(i) == "-iname") && text(i-1) != "!" && text(i-1) != "-not"
	}
	acted, lastName := false, -1
	for i := 0; i < len(expression); i++ {
		switch x := text(i); {
		case isName(i) && i+1 < len(expression):
			if acted || expression[i+1].kind == dynamic || text(i+1) == "" {
				return all
			}
			i++
			names, lastName = append(names, text(i)), i
		case x == "," || x == "(" && (text(i-1) == "!" || text(i-1) == "-not"):
			return all
		case x == "-o" || x == "-or":
			if lastName != i-1 || !isName(i+1) {
				return all
			}
		case slices.Contains(findTests, x):
			i++
		case x != "(" && x != ")" && x != "!" && x != "-not" && x != "-a":
			acted = true
		}
	}
	if names == nil {
		return all
	}
	return names
}
