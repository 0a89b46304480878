package turn

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/policy"
	"nodbot/bot/agent"
)

// describePlace tells the model which chat it is in, and the label of each server that it is told of there.
func describePlace(p *policy.Policy, session calls.Session, toolbox agent.Toolbox) string {
	place := "You are in the group chat " + session.Chat + "."
	if session.Direct {
		place = "You are in a direct message, " + session.Chat + "."
	}
	offered := map[string]bool{}
	for _, tool := range toolbox.Tools {
		offered[tool.Server] = true
	}
	for _, server := range toolbox.Closed {
		offered[server] = true
	}
	var labels []string
	for _, server := range slices.Sorted(maps.Keys(offered)) {
		if label := p.Servers[server].Label; label != "" {
			labels = append(labels, fmt.Sprintf("%s is %q", server, label))
		}
	}
	if len(labels) == 0 {
		return place
	}
	return place + " A tool's name starts with its server's, and the team has labelled these: " + strings.Join(labels, ", ") +
		". Other chats may have other servers. Never act on one system in place of another that you have no tools for here."
}
