// Package completion writes shell completion scripts from the command line's own model.
//
// Invariants:
//   - Every command, flag and fixed choice that is not hidden is offered, with no list kept by hand.
//   - A script never runs the program, so a tab reads no config and opens no store.
package completion

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

type word struct{ text, help string }

// place is the command line up to some command, such as "nodbot policy explain".
type place struct {
	path         string
	words, flags []word
	// takesFile means that an argument here is a path.
	takesFile bool
	// fileFlags take a path, and valueFlags something that cannot be guessed.
	fileFlags, valueFlags []string
}

func isPath(v *kong.Value) bool {
	return v.Tag.PlaceHolder == "FILE" || v.Tag.PlaceHolder == "DIR" || slices.Contains([]string{"path", "existingfile", "existingdir"}, v.Tag.Type)
}

func places(node *kong.Node, path string) []place {
	here := place{path: path}
	withFlags := node
	if node.DefaultCmd != nil {
		withFlags = node.DefaultCmd
	}
	for _, flag := range slices.Concat(withFlags.AllFlags(true)...) {
		name := "--" + flag.Name
		here.flags = append(here.flags, word{name, flag.Help})
		if isPath(flag.Value) {
			here.fileFlags = append(here.fileFlags, name)
		} else if !flag.IsBool() {
			here.valueFlags = append(here.valueFlags, name)
		}
	}
	for _, argument := range node.Positional {
		here.takesFile = here.takesFile || isPath(argument)
		for _, choice := range argument.EnumSlice() {
			if choice != "" {
				here.words = append(here.words, word{text: choice})
			}
		}
	}
	var below []place
	for _, child := range node.Children {
		if !child.Hidden {
			here.words = append(here.words, word{child.Name, child.Help})
			below = append(below, places(child, path+" "+child.Name)...)
		}
	}
	return append([]place{here}, below...)
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

func joined[T any](items []T, separator string, spell func(T) string) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, spell(item))
	}
	return strings.Join(texts, separator)
}

// locate is shell code, for bash and zsh, that describes the place which the words in $typed lead to.
func locate(app *kong.Application, spell func(word) string) string {
	all := places(app.Node, app.Name)
	var out strings.Builder
	fmt.Fprintf(&out, `	local at=%s typed_word file_flags value_flags takes_file
	local -a choices flags
	for typed_word in "${typed[@]}"; do
		case "$at $typed_word" in
		%s) at="$at $typed_word" ;;
		esac
	done
	case $at in
`, app.Name, joined(all[1:], "|", func(p place) string { return quote(p.path) }))
	for _, p := range all {
		fmt.Fprintf(&out, "\t%s)\n\t\tchoices=(%s)\n\t\tflags=(%s)\n\t\tfile_flags=' %s ' value_flags=' %s ' takes_file=%t ;;\n", quote(p.path),
			joined(p.words, " ", spell), joined(p.flags, " ", spell), strings.Join(p.fileFlags, " "), strings.Join(p.valueFlags, " "), p.takesFile)
	}
	return out.String() + "\tesac\n"
}

// Bash works from version 3.2, and needs no bash-completion package.
func Bash(app *kong.Application) string {
	return fmt.Sprintf(`_%[1]s() {
	local -a typed=("${COMP_WORDS[@]:1:COMP_CWORD-1}")
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} IFS=$' \t\n'
	[[ $current == = ]] && current=
	[[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD-2]}
%[2]s	COMPREPLY=()
	if [[ $value_flags == *" $previous "* ]]; then
		return
	elif [[ $file_flags == *" $previous "* || $takes_file == true && $current != -* ]]; then
		IFS=$'\n'
		compopt -o filenames 2>/dev/null
		COMPREPLY=($(compgen -f -- "$current"))
	elif [[ $current == -* || ${#choices[@]} == 0 ]]; then
		COMPREPLY=($(compgen -W "${flags[*]}" -- "$current"))
	else
		COMPREPLY=($(compgen -W "${choices[*]}" -- "$current"))
	fi
}
complete -F _%[1]s %[1]s
`, app.Name, locate(app, func(w word) string { return w.text }))
}

// Zsh can be sourced, or saved in a folder of $fpath.
func Zsh(app *kong.Application) string {
	return fmt.Sprintf(`#compdef %[1]s
_%[1]s() {
	local -a typed=("${(@)words[2,CURRENT-1]}")
	local current=${words[CURRENT]} previous=${words[CURRENT-1]}
	if compset -P 1 '--*='; then
		previous=${current%%%%=*}
	fi
%[2]s	if [[ $value_flags == *" $previous "* ]]; then
		return 1
	elif [[ $file_flags == *" $previous "* || ( $takes_file == true && $current != -* ) ]]; then
		_files
	elif [[ $current == -* || ${#choices} == 0 ]]; then
		_describe flag flags
	else
		_describe command choices
	fi
}
if [[ $funcstack[1] == _%[1]s ]]; then _%[1]s "$@"; else compdef _%[1]s %[1]s; fi
`, app.Name, locate(app, func(w word) string { return quote(strings.TrimSuffix(w.text+":"+w.help, ":")) }))
}

// Fish can be sourced, or saved among fish's completions.
func Fish(app *kong.Application) string {
	all := places(app.Node, app.Name)
	var out strings.Builder
	fmt.Fprintf(&out, `function __%[1]s_at
	set -l at %[1]s
	for word in (commandline -opc)[2..]
		contains -- "$at $word" %[2]s; and set at "$at $word"
	end
	test "$at" = "$argv"
end
complete -c %[1]s -f
`, app.Name, joined(all[1:], " ", func(p place) string { return quote(p.path) }))
	for _, p := range all {
		start := fmt.Sprintf("complete -c %[1]s -n '__%[1]s_at %[2]s'", app.Name, p.path)
		if p.takesFile {
			fmt.Fprintln(&out, start, "-F")
		}
		for _, w := range p.words {
			fmt.Fprintln(&out, start, "-a", w.text, "-d", quote(w.help))
		}
		for _, flag := range p.flags {
			value := ""
			if slices.Contains(p.fileFlags, flag.text) {
				value = " -r -F"
			} else if slices.Contains(p.valueFlags, flag.text) {
				value = " -x"
			}
			fmt.Fprintln(&out, start, "-l", strings.TrimPrefix(flag.text, "--")+value, "-d", quote(flag.help))
		}
	}
	return out.String()
}
