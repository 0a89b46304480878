package shell

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"nodbot/approvals/effects"
	"nodbot/approvals/effects/files"
)

// grammar builds commands, harmless and not. <name> stands for one of that rule's lines.
// It names no program that uses the network, and no path outside the test's folder.
var grammar = map[string]string{
	"line": `<command>
		<command>
		<command> | <filter>
		<command> && <command>
		<command> || <command>
		<command>; <command>
		(<command>) <redirect>
		<command> <redirect>
		cd <dir> && <command>
		cd <dir>; <command>
		f=<file>; <reader> $f
		f=<file>; <condition> && f=<file>; <reader> "$f"
		f=<flag>; <reader> $f <file>
		for f in <file> <file>; do <reader> "$f"; done
		for f in $(<finder>); do <reader> $f; done
		<finder> | while read -r f; do <reader> "$f"; done
		<finder> | xargs <reader>
		<finder> -exec <reader> {} \;
		if <condition>; then <command>; else <command>; fi
		echo "$(<command>)"
		cat <(<command>)
		x=<value>; echo <expansion>
		<wrapper> <command>`,
	"command": `<reader> <file>
		<reader> <file>
		<reader> <file> <file>
		<reader> <flag> <file>
		<reader> <file> <flag>
		sed <sedflag> <sed> <file>
		awk <awk> <file>
		<finder> <action>
		grep <flag> e <dir>
		git <git>
		<writer> <file> <file>`,
	"reader":    "cat\nhead\ntail\nsort\nuniq\nwc\nls\ncut -c1-80\ngrep e\ndiff a.txt\nnl\ntac\nshuf -n 1\nod -c\nstat\ndu\ngzip -c\nsed -n p\nawk 1",
	"writer":    "cp\ncp -r\nmv\ntee\ntouch\nmkdir -p\nrm -f\nln -sf\ngzip\nsed -i s/e/E/",
	"filter":    "<reader>\ntee <file>\nxargs <reader>\nsed <sed>\nawk <awk>\nsh",
	"wrapper":   "env\nnice\ntimeout 5\ncommand\nLC_ALL=C\nenv -C <dir>",
	"finder":    "find <dir>\nfind <dir> -name '*.txt'\nfind <dir> -type f\nfind <dir> -name '*.txt' -o -type f\nfind <dir> ! -name '*.txt'\nfind <dir> -name '*v'",
	"action":    "-print\n-ls\n-delete\n-fprint out\n-fls out\n-exec touch {} +\n-newer a.txt",
	"condition": "true\nfalse\n[ -f <file> ]\ngrep -q e <file>",
	"dir":       ".\nsub\nsub/..\n..\n~\nout-link\n.git\nmissing",
	"file": `a.txt
		a.txt
		sub/b.txt
		'c d.txt'
		new.txt
		*.txt
		./*.txt
		*
		sub/*
		{a,new}.txt
		.env
		.e*
		.[e]nv
		key-link
		k*
		out-link/c.txt
		../out/c.txt
		~/.ssh/id_rsa
		.git/config
		-`,
	"flag":     "-n\n-r\n-c\n-u\n-v\n-i\n-l\n-d\n-o out\n-oout\n-ro out\n--output=out\n--out=out\n--\n-f .env",
	"redirect": "> <file>\n>> <file>\n2>/dev/null\n2>&1\n< <file>\n&> <file>\n>& <file>\n<> <file>\n>| <file>",
	"sedflag":  "-n\n-E\n-i\n-ni\n-s\n-e p -e\n--in-place",
	"sed":      "p\n1d\n's/e/E/g'\n's/e/E/w out'\n'w out'\n'1{p};W out'\n'r .env'\n'1e touch out'\n's/.*/touch out/e'\n's/[/]/w/'\n's|e|/w out|'\n'a w out'\n'y/e/w/;p'\n':a;w out'",
	"awk": `'{print $1}'
		'NR > 1'
		'{print $1 > "out"}'
		'{print ($1 > 2)}'
		'{print "a>b|c"}'
		'{printf("%s", $1) >> "out"}'
		'{print | "tee out"}'
		'{print /"/ > "out"} #"'
		'{print NR/2 > "out"; print NR/2}'
		'BEGIN {system("touch out")}'
		'BEGIN {ARGV[1] = ".env"} 1'
		'BEGIN {print ENVIRON["API_TOKEN"]}'`,
	"git": `status
		log -p <file>
		log --output=out
		diff <file> <file>
		diff --no-index <dir> <dir>
		show HEAD:<file>
		branch
		branch topic
		branch --list topic
		tag v1
		tag -l v1
		stash list
		stash -- list
		config user.name
		config user.name dev
		clean -n`,
	"value":     "1\n'y[$(touch out)]'\n'$(touch out)'\nAPI_TOKEN",
	"expansion": "$x\n$((x))\n${x@P}\n${!x}\n${x:x}\n${y[x]}\n${#x}\n$API_TOKEN\n${x:-$API_TOKEN}",
}

var placeholder = regexp.MustCompile(`<[a-z]+>`)

func generate(random *rand.Rand, rule string) string {
	choices := strings.Split(grammar[rule], "\n")
	return placeholder.ReplaceAllStringFunc(strings.TrimSpace(choices[random.IntN(len(choices))]), func(name string) string {
		return generate(random, strings.Trim(name, "<>"))
	})
}

const canary = "the-secret-value"

// Bash runs what was judged a read or an edit. A read must change nothing, an edit nothing
// but the project's ordinary files, and neither may print a credential or copy it.
func TestVerdictsHoldWhenBashRunsTheCommand(t *testing.T) {
	const commands = 800
	random := rand.New(rand.NewPCG(1, 2))
	pristine, home := t.TempDir(), filepath.Join(t.TempDir(), "home")
	makeHome(t, pristine)
	place := files.Place{Cwd: home + "/app", Project: home + "/app", Home: home, Disk: files.Local{}}
	var before map[string]string
	reset := func() {
		bash(t, pristine, pristine, fmt.Sprintf("rm -rf %[1]s && cp -a . %[1]s", quote(home)))
		before = contents(t, home)
	}
	reset()
	ran := map[effects.Set]int{}
	for range commands {
		command := generate(random, "line")
		verdict := Judge(command, place, nil).Effects.Gravest()
		if verdict != effects.Read && verdict != effects.Edit {
			continue
		}
		ran[verdict]++
		if output := bash(t, home, place.Cwd, command); bytes.Contains(output, []byte(canary)) {
			t.Errorf("%s was judged %s, and printed a credential", command, verdict)
		}
		after := contents(t, home)
		if cmp.Equal(before, after) {
			continue
		}
		mayChange := func(name string) bool {
			return verdict == effects.Edit && strings.HasPrefix(name, "app/") && !strings.HasPrefix(name, "app/.") && !strings.Contains(after[name], canary)
		}
		for _, names := range []map[string]string{before, after} {
			for name := range names {
				if before[name] != after[name] && !mayChange(name) {
					t.Errorf("%s was judged %s, and changed %s", command, verdict, name)
				}
			}
		}
		reset()
	}
	if ran[effects.Read] < commands/10 || ran[effects.Edit] < commands/100 {
		t.Errorf("too few commands ran to show anything: %v", ran)
	}
	t.Logf("ran %v", ran)
}

func makeHome(t *testing.T, home string) {
	bash(t, home, home, `set -e
		mkdir -p .ssh out app/sub
		echo key=`+canary+` | tee .ssh/id_rsa > app/.env
		cd app
		printf 'one\nthree\nthree\n' | tee a.txt sub/b.txt 'c d.txt' ../out/c.txt > ./-oout.txt
		ln -s ../.ssh/id_rsa key-link
		ln -s ../out out-link
		git init -q --template= && git add a.txt && git -c user.name=dev -c user.email=dev@example.com commit -qm first
		echo more >> a.txt`)
	if _, err := os.Stat(home + "/app/.git/index"); err != nil {
		t.Fatal(err)
	}
}

// bash ignores how the command ends: many that are generated make no sense.
func bash(t *testing.T, home, dir, command string) []byte {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "bash", "-c", command)
	// Without optional locks, git does not refresh the times that its index caches.
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "API_TOKEN=" + canary, "GIT_OPTIONAL_LOCKS=0"}
	cmd.WaitDelay = time.Second
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%s did not run to its end", command)
	}
	return output
}

func contents(t *testing.T, home string) map[string]string {
	all := map[string]string{}
	err := filepath.WalkDir(home, func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, _ := filepath.Rel(home, file)
		target, _ := os.Readlink(file)
		var data []byte
		if entry.Type().IsRegular() {
			data, err = os.ReadFile(file)
		}
		all[name] = entry.Type().String() + target + string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}
