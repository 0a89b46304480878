package standin

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"nodbot/bot/agent"
)

var (
	outage = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)^\s*` + courtesy + `(?:\w+ is (?:slow|down)\W+)?(?:investigate|find out why)\b[\w\s,]*\bfix it\W*$`)
	})
	statusFile = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`([\w-]+)/status\.txt`) })
)

// investigation looks at every folder under services, and restarts the first service that is not running.
type investigation struct {
	results map[string]agent.Message // by the call's id
	tools   []agent.Definition
}

type probe struct{ tool, argument, value string }

func (p probe) id() string {
	return strings.NewReplacer("/", "_", ".", "_", " ", "_").Replace(p.tool + "_" + p.value)
}

func read(path string) probe { return probe{"fs_read", "path", path} }

func (in investigation) next() agent.Message {
	listing := probe{"fs_list", "path", "services"}
	if reply, waits := in.need("To see what runs, and what has gone wrong.", listing, read("docs/runbook.md"), probe{"fs_search", "query", "ERROR"}); waits {
		return reply
	}
	var services []string
	var files []probe
	for _, found := range statusFile().FindAllStringSubmatch(in.text(listing), maxSteps) {
		folder := "services/" + found[1]
		services, files = append(services, found[1]), append(files, read(folder+"/status.txt"), read(folder+"/log.txt"), read(folder+"/config.yaml"))
	}
	if reply, waits := in.need("To see how each service is doing.", files...); waits {
		return reply
	}
	i := slices.IndexFunc(services, func(name string) bool { return in.text(read("services/"+name+"/status.txt")) != "running" })
	if i < 0 {
		return agent.Message{Text: fmt.Sprintf("I looked at %d services, and each is running. There is nothing to restart.", len(services))}
	}
	name := services[i]
	status, restart := in.text(read("services/"+name+"/status.txt")), probe{"sh_run", "command", "service " + name + " restart"}
	if reply, waits := in.need(fmt.Sprintf("%s is %s, and the runbook says to restart it.", name, status), restart); waits {
		return reply
	}
	return agent.Message{Text: fmt.Sprintf("I looked at %d services. %s was %s:\n%s\n\n%s",
		len(services), code(name), literal(status), block(in.text(read("services/"+name+"/log.txt"))), literal(in.text(restart)))}
}

// need returns what to say until each of the probes has succeeded.
func (in investigation) need(reason string, probes ...probe) (reply agent.Message, waits bool) {
	for _, p := range probes {
		result, made := in.results[p.id()]
		switch {
		case result.IsError:
			return agent.Message{Text: "I stopped at " + code(p.value) + ":\n" + block(in.text(p))}, true
		case !made && !slices.ContainsFunc(in.tools, func(d agent.Definition) bool { return d.Name == p.tool }):
			return agent.Message{Text: "I cannot go on, because " + code(p.tool) + " is off here."}, true
		case !made:
			arguments := map[string]any{p.argument: p.value, "_reason": reason}
			switch p.tool {
			case "fs_list":
				arguments["recursive"] = true
			case "fs_search":
				arguments["path"] = "services"
			}
			encoded, _ := json.Marshal(arguments) // strings and booleans always can be
			reply.Calls = append(reply.Calls, agent.Call{ID: p.id(), Name: p.tool, Arguments: string(encoded)})
		}
	}
	return reply, len(reply.Calls) > 0
}

func (in investigation) text(p probe) string {
	return strings.TrimSpace(fenced().ReplaceAllString(in.results[p.id()].Text, "$1"))
}
