package config

import (
	"slices"
	"strings"
)

// inCommonTerms respells a server of opencode's or Codex's with the keys that the other clients share.
func (n *node) inCommonTerms() *node {
	if n.kind != mapping {
		return n
	}
	common := &node{loader: n.loader, kind: mapping, line: n.line, name: n.name}
	for _, e := range n.entries {
		v := e.value
		switch {
		case e.key == "command" && len(v.items) > 0:
			common.at("command", v).become(v.items[0])
			common.at("args", v).prepend(v.items[1:]...)
		case e.key == "args" && v.kind == list:
			args := common.at("args", v)
			args.kind, args.items = list, append(args.items, v.items...)
		case e.key == "env" || e.key == "environment":
			common.at("env", v).put(v.pairs()...)
		case e.key == "env_vars":
			for _, item := range v.list() {
				name := item.literalOr("name")
				common.at("env", v).put(v.setting(name, "${"+name+"}"))
			}
		case e.key == "headers" || e.key == "http_headers":
			common.at("headers", v).put(v.pairs()...)
		case e.key == "env_http_headers":
			for _, header := range v.pairs() {
				common.at("headers", v).put(v.setting(header.key, "${"+header.value.literal()+"}"))
			}
		case e.key == "bearer_token_env_var":
			common.at("headers", v).put(v.setting("Authorization", "Bearer ${"+v.literal()+"}"))
		case e.key == "bearer_token":
			common.at("headers", v).put(v.setting("Authorization", "Bearer "+v.literal()))
		case e.key == "scopes":
			common.at("oauth", v).put(e)
		case e.key == "oauth" && v.kind == mapping:
			common.at("oauth", v).put(v.entries...)
		case e.key == "enabled_tools":
			common.at("includeTools", v).become(v)
		default:
			common.entries = append(common.entries, e)
		}
	}
	return common
}

// at finds or adds the value under a key, on the line of source.
func (n *node) at(key string, source *node) *node {
	if i := slices.IndexFunc(n.entries, func(e entry) bool { return e.key == key }); i >= 0 {
		return n.entries[i].value
	}
	n.entries = append(n.entries, entry{key, source.line, &node{loader: n.loader, line: source.line, name: key}})
	return n.entries[len(n.entries)-1].value
}

func (n *node) become(other *node) { *n = *other }

func (n *node) prepend(items ...*node) { n.kind, n.items = list, slices.Concat(items, n.items) }

func (n *node) put(entries ...entry) { n.kind, n.entries = mapping, append(n.entries, entries...) }

func (n *node) setting(key, text string) entry {
	return entry{key, n.line, &node{loader: n.loader, kind: scalar, line: n.line, name: key, raw: text}}
}

// literalOr is a single value, or that of a mapping's key.
func (n *node) literalOr(key string) string {
	if n.kind == mapping {
		return n.at(key, n).literal()
	}
	return n.literal()
}

// hiddenTools are the patterns for a server's tools among those that opencode's tools and permission turn off.
func hiddenTools(server string, turnedOff []string) (tools []string) {
	for _, pattern := range turnedOff {
		if tool, is := strings.CutPrefix(pattern, server+"_"); is {
			tools = append(tools, tool)
		} else if start, is := strings.CutSuffix(pattern, "*"); is && start != "" && strings.HasPrefix(server, start) {
			tools = append(tools, "*")
		}
	}
	return tools
}
