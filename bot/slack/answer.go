package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/slack-go/slack"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
)

// formField names both the one block of a dialog and its input.
const formField = "text"

// formOrigin travels with a dialog, so that any replica can take its submission.
type formOrigin struct {
	Ref  chat.Ref `json:"ref"`
	Data string   `json:"data"`
}

// answer shows an answer to the sender alone.
func (p *Platform) answer(ctx context.Context, sink chat.Sink, in incoming, answer chat.Answer) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	text := answer.Text
	if answer.Form != nil && in.Forms {
		printer := sink.Printer(ctx, in.Ref.Chat)
		if err := p.openForm(ctx, printer, in, *answer.Form); err != nil {
			p.opts.Log.Warn("could not open a Slack dialog", "chat", in.Ref.Chat, "error", err)
			text = printer.Text(msg.SlackDialogNotOpened)
		}
	}
	if len(text) == 0 {
		return nil
	}
	shown := renderText(text)
	place := in.Ref.Place
	if place.Thread == in.Ref.Message {
		place.Thread = "" // the person is looking at the channel
	}
	if !in.Slash {
		err := p.postEphemeral(ctx, place, in.Sender.ID, shown)
		if err == nil || in.responseURL == "" {
			return err
		}
	}
	// A response URL also works where the bot is not a member.
	return p.explain(slack.PostWebhookCustomHTTPContext(ctx, in.responseURL, p.http, &slack.WebhookMessage{
		ResponseType:    slack.ResponseTypeEphemeral,
		ReplaceOriginal: false,
		ThreadTimestamp: place.Thread,
		Text:            shown.notification,
		Blocks:          &slack.Blocks{BlockSet: shown.blocks},
		Parse:           "none",
		UnfurlLinks:     new(false),
		UnfurlMedia:     new(false),
	}))
}

func (p *Platform) openForm(ctx context.Context, printer msg.Printer, in incoming, form chat.Form) error {
	origin, err := json.Marshal(formOrigin{in.Ref, form.Data})
	if err != nil {
		return err
	}
	input := &slack.PlainTextInputBlockElement{
		Type: slack.METPlainTextInput, ActionID: formField, InitialValue: form.Initial,
		Multiline: true, MaxLength: chat.MaxFormText, FocusOnLoad: true,
	}
	title := cmp.Or(form.Title, "nodbot")
	_, err = p.api.OpenViewContext(ctx, in.triggerID, slack.ModalViewRequest{
		Type:            slack.VTModal,
		Title:           plainText(rich.Cut(title, 24)),
		Submit:          plainText(rich.Cut(cmp.Or(form.Submit, printer.String(msg.SlackDialogSubmit)), 24)),
		Close:           plainText(printer.String(msg.SlackDialogCancel)),
		PrivateMetadata: string(origin),
		Blocks: slack.Blocks{BlockSet: []slack.Block{
			slack.NewInputBlock(formField, plainText(rich.Cut(cmp.Or(form.Label, title), 2000)), nil, input),
		}},
	})
	return p.explain(err)
}

// formProblem keeps a dialog open, with the text under its input.
func formProblem(printer msg.Printer, text rich.Text) *slack.ViewSubmissionResponse {
	problem := cmp.Or(strings.TrimSpace(text.String()), printer.String(msg.SlackDialogRefused))
	return slack.NewErrorsViewSubmissionResponse(map[string]string{formField: rich.Cut(problem, 2000)})
}
