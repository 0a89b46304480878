// Package alert reads the notifications of Alertmanager and Grafana.
//
// Invariants:
//   - One odd field costs only itself.
//   - What the model is not shown of a notification is counted where it was left out.
//   - All of it is outside text, with secrets masked before any cut.
package alert

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"nodbot/approvals/args"
	"nodbot/approvals/redact"
	"nodbot/approvals/rich"
)

// Alert is what a thread's heading and cards say of it.
type Alert struct {
	Name     string `json:"name"`
	Severity string `json:"severity,omitempty"`
	Summary  string `json:"summary,omitempty"`
	// Runbook is an http or https address, if set.
	Runbook  string `json:"runbook,omitempty"`
	Resolved bool   `json:"resolved,omitempty"`
}

// Instance is one set of labels that an alert fires for, such as one host.
type Instance struct {
	// Key is equal for equal labels.
	Key string `json:"key"`
	// Rule is its alertname, and Name what tells it from the rule's other instances.
	Rule  string    `json:"rule"`
	Name  string    `json:"name,omitempty"`
	Since time.Time `json:"since,omitzero"`
	// Until is when it recovered, if the sender says so.
	Until time.Time `json:"-"`
}

// String is the instance with its rule.
func (i Instance) String() string { return strings.TrimSpace(i.Rule + " " + i.Name) }

// Notification is all that a sender knows of one group of alerts at one time.
type Notification struct {
	// Group is equal for all notifications of that group to one receiver.
	Group string
	// Alert describes what fires.
	Alert
	Firing, Recovered []Instance
	// Count is how many fire. Partial means that some instances are in neither list.
	Count   int
	Partial bool
	// Data is the notification for the model.
	Data string
}

// MaxInstances is how many firing instances, and how many recovered ones, are told apart.
const MaxInstances = 500

// Parse reports false for a body that is not such a notification.
func Parse(body []byte, redactor *redact.Redactor) (n Notification, isAlert bool) {
	var group args.Value
	if json.Unmarshal(body, &group) != nil || field(group, "alerts").Kind != args.Array {
		return n, false
	}
	key := cmp.Or(text(group, "groupKey"), impliedKey(group))
	if key == "" {
		return n, false
	}
	var firing, recovered []args.Value
	for _, a := range field(group, "alerts").Items {
		switch {
		case len(a.Fields) == 0:
		case strings.EqualFold(cmp.Or(text(a, "status"), text(group, "status")), "resolved"):
			recovered = append(recovered, a)
		default:
			firing = append(firing, a)
		}
	}
	r := reader{redactor}
	n = Notification{
		Group:  digest(text(group, "orgId"), text(group, "receiver"), key),
		Firing: r.instances(firing), Recovered: r.instances(recovered), Count: len(firing),
		Partial: cmp.Or(text(group, "truncatedAlerts"), "0") != "0" || max(len(firing), len(recovered)) > MaxInstances,
		Data:    r.data(group.Without("alerts"), slices.Concat(firing, recovered)),
	}
	if len(firing) > 0 {
		n.Alert = r.describe(group, firing, n.Rules())
		return n, true
	}
	// A list that is empty or cut is no proof of a recovery.
	n.Partial = n.Partial || len(recovered) == 0
	n.Resolved = !n.Partial || strings.EqualFold(text(group, "status"), "resolved")
	return n, true
}

// impliedKey stands in for the groupKey that a hand-written or relayed notification lacks.
// It is "" for a body that names no alert, or that brings a prompt and so is a program's own request.
func impliedKey(group args.Value) string {
	var names []string
	for _, a := range field(group, "alerts").Items {
		if name := text(field(a, "labels"), "alertname"); name != "" {
			names = append(names, name)
		}
	}
	switch labels := field(group, "groupLabels"); {
	case len(names) == 0 || text(group, "prompt") != "":
		return ""
	case len(labels.Fields) > 0:
		return labels.Hash()
	}
	return slices.Min(names)
}

// Rules names the alerts that fire.
func (n Notification) Rules() (names []string) {
	for _, i := range n.Firing {
		names = append(names, i.Rule)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

type reader struct{ redactor *redact.Redactor }

func (r reader) line(s string, limit int) string { return rich.OneLine(r.redactor.Text(s), limit) }

// severities are the usual ones, the least grave first.
var severities = []string{"none", "info", "low", "minor", "warning", "medium", "error", "major", "high", "page", "critical"}

// describe goes by the gravest of the alerts that fire.
func (r reader) describe(group args.Value, firing []args.Value, rules []string) Alert {
	severity := func(a args.Value) string { return text(field(a, "labels"), "severity") }
	gravity := func(a args.Value) int { return slices.Index(severities, strings.ToLower(severity(a))) }
	gravest := slices.MaxFunc(firing, func(a, b args.Value) int { return gravity(a) - gravity(b) })
	annotation := func(name string) string {
		return strings.TrimSpace(cmp.Or(text(field(gravest, "annotations"), name), text(field(group, "commonAnnotations"), name)))
	}
	return Alert{
		Name: rich.Cut(strings.Join(rules, ", "), 120), Severity: r.line(severity(gravest), 20),
		Summary: r.line(cmp.Or(annotation("summary"), annotation("description"), annotation("message")), 300),
		Runbook: cmp.Or(r.link(annotation("runbook_url")), r.link(annotation("runbook"))),
	}
}

const maxLink = 500

// link is the address if it is safe to tap and to show, and else "".
func (r reader) link(address string) string {
	u, err := url.Parse(address)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" || u.User != nil {
		return ""
	}
	// Left as they are, these would end the link in a platform's markup.
	link := strings.NewReplacer(" ", "%20", "<", "%3C", ">", "%3E", "|", "%7C", `"`, "%22").Replace(u.String())
	if len(link) > maxLink || r.redactor.Text(address) != address || rich.Reveal(link) != link {
		return ""
	}
	return link
}

func (r reader) instances(alerts []args.Value) (instances []Instance) {
	for _, a := range alerts[:min(len(alerts), MaxInstances)] {
		labels := field(a, "labels")
		i := Instance{Key: digest(labels.Hash())[:16], Rule: r.line(cmp.Or(text(labels, "alertname"), "unnamed"), 80), Name: r.line(placeOf(labels), 80)}
		i.Since, _ = time.Parse(time.RFC3339, text(a, "startsAt"))
		i.Until, _ = time.Parse(time.RFC3339, text(a, "endsAt"))
		i.Since = i.Since.UTC()
		instances = append(instances, i)
	}
	return instances
}

// placeOf lists an instance's labels, with those that name a machine first.
func placeOf(labels args.Value) string {
	var first, rest []string
	for _, label := range labels.Fields {
		switch pair := label.Name + "=" + label.Value.Text; label.Name {
		case "alertname", "severity", "grafana_folder":
		case "instance", "host", "hostname", "node", "pod":
			first = append(first, pair)
		default:
			rest = append(rest, pair)
		}
	}
	return strings.Join(append(first, rest...), " ")
}

func field(object args.Value, name string) args.Value {
	value, _ := object.Get(name)
	return value
}

// text is a field that is a string or a number, or else "".
func text(object args.Value, name string) string {
	if value := field(object, name); value.Kind != args.Null {
		return value.Text
	}
	return ""
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}
