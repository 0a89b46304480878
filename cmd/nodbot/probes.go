package main

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"nodbot/store"
)

// monitors reports whether a request has NODBOT_METRICS_TOKEN. Its address proves nothing, since a proxy may be on this machine.
func (a *app) monitors(r *http.Request) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	want := a.config.Load().Env.MetricsToken
	return want != "" && strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(strings.TrimSpace(given)), []byte(want)) == 1
}

// serveReadiness tells anyone which parts fail. Their errors name hosts and paths, and so are for the token and the log.
func (a *app) serveReadiness(w http.ResponseWriter, r *http.Request) {
	faults, public := a.bot.Faults(), map[string]string{}
	ctx, cancel := context.WithTimeout(r.Context(), storeCheckTime)
	defer cancel()
	if err := a.store.Check(ctx); err != nil {
		faults["store"] = a.redactor.Text(err.Error())
		if lost, is := errors.AsType[*store.LostError](err); is {
			public["store"] = lost.Reason
		}
	}
	if a.stopping.Load() {
		faults["nodbot"], public["nodbot"] = "stopping", "stopping"
	}
	var causes, shown []string
	for _, part := range slices.Sorted(maps.Keys(faults)) {
		causes = append(causes, part+": "+faults[part])
		if public[part] == "" {
			public[part] = "not ready; nodbot's log says why"
		}
		shown = append(shown, part+": "+public[part])
	}
	all := strings.Join(causes, "\n")
	before := a.unready.Swap(&all)
	if all == "" {
		fmt.Fprintln(w, "ready")
		return
	}
	if before == nil || *before != all {
		a.log.Info("not ready", "causes", all)
	}
	if a.monitors(r) {
		shown = causes
	}
	http.Error(w, strings.Join(shown, "\n"), http.StatusServiceUnavailable)
}
