package main

import (
	"runtime/debug"
	"testing"
)

func TestEveryBuildHasAVersion(t *testing.T) {
	const unfilled = "$Format" + ":%h$"
	local := debug.Module{Version: "(devel)"}
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef"}
	for _, tt := range []struct {
		info              debug.BuildInfo
		tag, commit, want string
	}{
		{debug.BuildInfo{Main: debug.Module{Version: "v1.2.0"}}, unfilled, unfilled, "v1.2.0"},
		{debug.BuildInfo{Main: local, Settings: []debug.BuildSetting{commit}}, unfilled, unfilled, development + "+0123456789ab"},
		{debug.BuildInfo{Settings: []debug.BuildSetting{commit, {Key: "vcs.modified", Value: "true"}}}, unfilled, unfilled, development + "+0123456789ab.dirty"},
		{debug.BuildInfo{Main: local}, "v1.2.0", "abc1234", "v1.2.0"},
		{debug.BuildInfo{Main: debug.Module{Version: "v9.0.0"}}, "", "abc1234", development + "+abc1234"},
		{debug.BuildInfo{Main: local}, unfilled, unfilled, development},
	} {
		if got := versionOf(&tt.info, tt.tag, tt.commit); got != tt.want {
			t.Errorf("got %s, want %s", got, tt.want)
		}
	}
}
