package agent

import (
	"fmt"
	"slices"
	"strings"

	"nodbot/approvals/args"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/bot/agent/internal/rank"
)

const (
	maxFound      = 5
	maxNamed      = 10
	maxQueryChars = 500
)

// find answers find_tools.
func (b Toolbox) find(arguments args.Value) Action {
	query, names := rich.Cut(textOf(arguments, "query"), maxQueryChars), splitNames(textOf(arguments, "names"))
	list, _ := arguments.Get("names")
	for _, item := range list.Items {
		names = append(names, item.Text)
	}
	switch {
	case query == "" && len(names) == 0:
		return refuse("find_tools needs a query or names")
	case len(names) > maxNamed:
		return refuse("find_tools takes %d names at a time", maxNamed)
	}

	var notes []string
	listed, unknown := b.named(names)
	if len(unknown) > 0 {
		notes = append(notes, fmt.Sprintf("No tool that you may use is named %.60q.", unknown))
	}
	if len(listed) == 0 {
		var words []string
		if listed, words = b.named(splitNames(query)); len(words) > 0 || len(listed) == 0 || len(listed) > maxNamed {
			listed = b.best(query + " " + rich.Cut(strings.Join(unknown, " "), maxQueryChars))
			notes = append(notes, fmt.Sprintf("Best matches: %d. If none fits, try a verb and a noun in English, or a name from the index.", len(listed)))
		}
	}
	if len(listed) > 0 {
		definitions := make([]Definition, len(listed))
		for i, tool := range listed {
			definitions[i] = define(tool, false)
		}
		notes = append(notes, listDefinitions(definitions))
	}
	return Action{Kind: Answer, Text: strings.Join(notes, "\n")}
}

func splitNames(s string) []string { return strings.Fields(strings.ReplaceAll(s, ",", " ")) }

func (b Toolbox) named(names []string) (listed []tools.Tool, unknown []string) {
	for _, name := range names {
		tool, known := b.lookup(name)
		if !known {
			unknown = append(unknown, name)
		} else if !slices.ContainsFunc(listed, func(t tools.Tool) bool { return t.Name == tool.Name }) {
			listed = append(listed, tool)
		}
	}
	return listed, unknown
}

func (b Toolbox) best(query string) []tools.Tool {
	documents := make([]rank.Document, len(b.Tools))
	for i, tool := range b.Tools {
		var details strings.Builder
		describeArguments(&details, schemaOf(tool))
		documents[i] = rank.Document{
			Name: tool.Name, Description: rich.Cut(tool.Description, maxDescriptionChars), Details: details.String(),
			ReadOnly: tool.Hints.ReadOnly != nil && *tool.Hints.ReadOnly,
		}
	}
	var listed []tools.Tool
	for _, i := range rank.Best(documents, query, maxFound) {
		listed = append(listed, b.Tools[i])
	}
	return listed
}

// describeArguments writes the words that a schema's author chose, and none of its keywords.
func describeArguments(out *strings.Builder, schema args.Value) {
	out.WriteString(textOf(schema, "description") + " ")
	choices, _ := schema.Get("enum")
	for _, choice := range choices.Items {
		out.WriteString(choice.Text + " ")
	}
	properties, _ := schema.Get("properties")
	for _, property := range properties.Fields {
		out.WriteString(property.Name + " ")
		describeArguments(out, property.Value)
	}
	if items, ok := schema.Get("items"); ok {
		describeArguments(out, items)
	}
}
