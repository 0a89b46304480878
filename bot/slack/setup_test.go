package slack

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/go-cmp/cmp"
	"github.com/slack-go/slack"

	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/testkit/slacktest"
	"nodbot/deploy"
)

func TestNewNamesTheSettingAtFault(t *testing.T) {
	const bot, app = "xoxb-s3cret", "xapp-s3cret"
	for _, tt := range []struct {
		opts Options
		want string
	}{
		{Options{AppToken: app}, "SLACK_BOT_TOKEN is not set"},
		{Options{BotToken: bot}, "SLACK_APP_TOKEN is not set"},
		{Options{BotToken: app, AppToken: bot}, "SLACK_BOT_TOKEN holds an app-level token"},
		{Options{BotToken: bot, AppToken: bot}, "SLACK_APP_TOKEN holds a bot"},
		{Options{BotToken: "“" + bot + "”", AppToken: app}, "SLACK_BOT_TOKEN holds a space or another character"},
		{Options{BotToken: bot, AppToken: app + "\nx"}, "SLACK_APP_TOKEN holds a space"},
		{Options{BotToken: bot, AppToken: app, APIURL: "slack.invalid/s3cret"}, "SLACK_API_URL"},
		{Options{BotToken: bot, AppToken: app, Command: "/two words"}, "SLACK_COMMAND"},
	} {
		if _, err := New(tt.opts); !strings.Contains(fmt.Sprint(err), tt.want) || strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("got %v, want %s", err, tt.want)
		}
	}
}

func TestDiagnose(t *testing.T) {
	tests := []struct {
		name   string
		adjust func(*Options)
		revoke string
		want   string // in the one finding that needs a fix
		fatal  bool
	}{
		{name: "all is well", adjust: func(o *Options) { o.BotToken += "\r\n" }},
		{name: "over HTTP", adjust: overHTTP},
		{"a wrong bot token", func(o *Options) { o.BotToken = "xoxb-wrong" }, "", "SLACK_BOT_TOKEN", true},
		{"a wrong app token", func(o *Options) { o.AppToken = "xapp-wrong" }, "", "SLACK_APP_TOKEN", true},
		{"a vital scope", func(*Options) {}, "chat:write", "chat:write", true},
		{"a lesser scope", func(*Options) {}, "usergroups:read", "usergroups:read", false},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t, tt.adjust)
			w.RevokeScope(tt.revoke)
			all := w.p.Diagnose(t.Context())
			faults := slices.DeleteFunc(slices.Clone(all), func(f chat.Finding) bool { return f.Fix == "" })
			right := len(faults) == 0 && len(all) == 3
			if tt.want != "" {
				right = len(faults) == 1 && strings.Contains(faults[0].Detail, tt.want) && faults[0].Fatal == tt.fatal
			}
			if !right || strings.Contains(fmt.Sprint(all), slacktest.BotToken) || strings.Contains(fmt.Sprint(all), "-wrong") {
				t.Errorf("found %+v", all)
			}
		})
	}
}

func TestManifestAsksForWhatTheAdapterNeeds(t *testing.T) {
	var m slack.Manifest
	must(0, yaml.Unmarshal([]byte(deploy.SlackManifest), &m))
	var needed []string
	for _, scope := range scopes {
		needed = append(needed, scope.name)
	}
	if diff := cmp.Diff(needed, m.OAuthConfig.Scopes.Bot); diff != "" {
		t.Errorf("scopes (-adapter +manifest):\n%s", diff)
	}
	if diff := cmp.Diff([]string{"app_mention", "message.channels", "message.groups", "message.im"}, m.Settings.EventSubscriptions.BotEvents); diff != "" {
		t.Errorf("events (-adapter +manifest):\n%s", diff)
	}
	command, home := m.Features.SlashCommands[0], m.Features.AppHome
	if command.Command != defaultCommand || !command.ShouldEscape || !m.Settings.SocketModeEnabled || !m.Settings.Interactivity.IsEnabled ||
		!home.MessagesTabEnabled || home.MessagesTabReadOnlyEnabled {
		t.Errorf("the manifest is %+v", m)
	}
}
