package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"nodbot/bot/agent"
	"nodbot/bot/chat"
	"nodbot/cmd/nodbot/internal/rig"
	"nodbot/cmd/nodbot/testkit/mcptest"
	"nodbot/cmd/nodbot/testkit/modeltest"
)

func TestImagesReachTheModel(t *testing.T) {
	t.Parallel()
	screenshot, chart := []byte("\x89PNG\r\n\x1a\n a screenshot"), []byte("\x89PNG\r\n\x1a\n a chart")
	imagesIn := func(r modeltest.Request) (all [][]byte) {
		for _, m := range r.Messages {
			for _, image := range m.Images {
				all = append(all, image.Data)
			}
		}
		return all
	}
	for _, setup := range []rig.Setup{{API: agent.ChatCompletions}, {API: agent.Anthropic, Telegram: true}, {API: agent.Responses, Redis: true}} {
		t.Run(string(setup.API), func(t *testing.T) {
			t.Parallel()
			server := mcptest.New(t, mcptest.Tool{Name: "chart", Handle: func(*mcptest.Call) mcptest.Reply { return mcptest.Image("A chart", "image/png", chart) }})
			team := rig.New(t, setup, remoteTools(server, fmt.Sprintf("model: {api: %s}", setup.API)))
			team.Start()
			s := team.Session()
			s.Say("lead", "call ops_chart {}\nsay Seen.", chat.File{Name: "shot.png", MIME: "image/png", Data: screenshot})
			s.Card("ops_chart").Tap("lead", "Approve")
			s.Expect("Seen.", "1 approved")
			requests := team.Model.Requests()
			if got := imagesIn(requests[len(requests)-1]); !slices.EqualFunc(got, [][]byte{screenshot, chart}, bytes.Equal) {
				t.Errorf("the model saw %q", got)
			}

			team.Model.Script(func(r modeltest.Request) modeltest.Response {
				if len(imagesIn(r)) > 0 {
					return modeltest.Response{Status: http.StatusBadRequest, Error: "this model takes only text"}
				}
				return modeltest.Response{Text: fmt.Sprint("Notes: ", strings.Count(string(r.Body), "You cannot see the image"))}
			})
			s.Ask("lead", "and now?", "Notes: 2")
		})
	}
}
