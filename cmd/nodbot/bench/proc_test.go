package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// process is a process id, to read in /proc.
type process int

// each returns the content of the files that match, leaving out those of threads that have ended.
func (p process) each(pattern string) (contents []string) {
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/%s", p, pattern))) {
		if data, err := os.ReadFile(path); err == nil {
			contents = append(contents, string(data))
		}
	}
	return contents
}

// number finds the value in a line such as "VmRSS: 12 kB" or "go_goroutines 12".
func number(text, name string) float64 {
	match := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + `[:\s]+(\S+)`).FindStringSubmatch(text)
	if match == nil {
		panic("no " + name + " in " + text)
	}
	return must(strconv.ParseFloat(match[1], 64))
}

// megabytes is a field of its status, such as VmRSS or RssAnon, in millions of bytes.
func (p process) megabytes(field string) float64 {
	return number(strings.Join(p.each("status"), ""), field) * 1024 / 1e6
}

// activity is the CPU time of its threads, and how often they were woken.
func (p process) activity() (cpu time.Duration, wakeUps float64) {
	for _, stat := range p.each("task/*/schedstat") {
		cpu += time.Duration(must(strconv.ParseInt(strings.Fields(stat)[0], 10, 64)))
	}
	for _, status := range p.each("task/*/status") {
		wakeUps += number(status, "voluntary_ctxt_switches")
	}
	return cpu, wakeUps
}

func (p process) descriptors() int { return len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", p)))) }

// children includes those that have ended and were never waited for.
func (p process) children() (children []process) {
	for _, path := range must(filepath.Glob("/proc/[0-9]*/stat")) {
		stat, err := os.ReadFile(path)
		if err != nil {
			continue // it has ended
		}
		afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
		if len(afterName) > 1 && afterName[1] == strconv.Itoa(int(p)) {
			children = append(children, process(must(strconv.Atoi(filepath.Base(filepath.Dir(path))))))
		}
	}
	return children
}
