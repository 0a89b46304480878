package telegram

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"nodbot/approvals/msg"
	"nodbot/approvals/rich"
	"nodbot/bot/chat"
	"nodbot/store/waits"
)

// typingEvery renews the typing sign, which lasts five seconds.
const typingEvery = 4 * time.Second

// Post sends a message. One that is OnlyFor a user goes to their direct chat, and the Ref says so.
func (p *Platform) Post(ctx context.Context, to chat.Place, m chat.Message) (chat.Ref, error) {
	if m.OnlyFor != "" {
		direct, err := p.DirectChat(ctx, m.OnlyFor)
		if err != nil {
			return chat.Ref{}, err
		}
		if direct.Chat != to.Chat {
			to, m.ReplyTo = direct, ""
		}
	}
	chatID, topic, err := address(to)
	if err != nil {
		return chat.Ref{}, err
	}
	var reply *models.ReplyParameters
	if id, err := strconv.Atoi(m.ReplyTo); err == nil {
		reply = &models.ReplyParameters{MessageID: id, AllowSendingWithoutReply: true}
	}

	var sent *models.Message
	if m.File != nil {
		sent, err = p.sendFile(ctx, m.File, &bot.SendDocumentParams{ChatID: chatID, MessageThreadID: topic, ReplyParameters: reply})
	} else {
		params := &bot.SendMessageParams{
			ChatID: chatID, MessageThreadID: topic, ReplyParameters: reply,
			Text: render(textOf(m)), ParseMode: models.ParseModeHTML, LinkPreviewOptions: noPreview(),
		}
		if buttons := keyboard(m.Card); len(buttons.InlineKeyboard) > 0 {
			params.ReplyMarkup = buttons
		} else if m.Prompt {
			params.ReplyMarkup = &models.ForceReply{ForceReply: true, Selective: chatID < 0}
		}
		sent, err = call(ctx, p.api.SendMessage, params)
	}
	if err != nil {
		return chat.Ref{}, p.sendError(err, chatID)
	}
	return chat.Ref{Place: to, Message: strconv.Itoa(sent.ID)}, nil
}

func (p *Platform) sendFile(ctx context.Context, file *chat.File, params *bot.SendDocumentParams) (*models.Message, error) {
	name := strings.Join(strings.Fields(strings.Map(showable, file.Name)), " ")
	params.Document = &models.InputFileUpload{Filename: cmp.Or(name, "file"), Data: bytes.NewReader(file.Data)}
	if file.Caption != "" {
		params.Caption, params.ParseMode = render(rich.Text{rich.Line(rich.Plain(file.Caption))}), models.ParseModeHTML
	}
	ctx, cancel := context.WithTimeout(ctx, fileTimeout)
	defer cancel()
	return p.api.SendDocument(ctx, params)
}

// Edit replaces a message's text and buttons. Telegram cannot edit a Prompt, which gives chat.ErrGone.
func (p *Platform) Edit(ctx context.Context, ref chat.Ref, m chat.Message) error {
	chatID, _, err := address(ref.Place)
	if err != nil {
		return err
	}
	if m.File != nil {
		return refused(msg.TelegramNoEditToFile)
	}
	id, err := strconv.Atoi(ref.Message)
	if err != nil {
		return chat.ErrGone
	}
	_, err = call(ctx, p.api.EditMessageText, &bot.EditMessageTextParams{
		ChatID: chatID, MessageID: id, ReplyMarkup: keyboard(m.Card),
		Text: render(textOf(m)), ParseMode: models.ParseModeHTML, LinkPreviewOptions: noPreview(),
	})
	if err == nil || errorSays(err, "message is not modified") {
		return nil
	}
	return p.sendError(err, chatID)
}

// Working returns at once, and shows "typing" in the message's chat or topic until ctx ends.
func (p *Platform) Working(ctx context.Context, on chat.Ref) {
	chatID, topic, err := address(on.Place)
	if err != nil {
		return
	}
	go chat.Survive(p.log, func() {
		typing := &bot.SendChatActionParams{ChatID: chatID, MessageThreadID: topic, Action: models.ChatActionTyping}
		for ctx.Err() == nil {
			if _, err := call(ctx, p.api.SendChatAction, typing); err != nil {
				return // after a refusal or a rate limit, more would get in the way of real messages
			}
			waits.Sleep(ctx, typingEvery)
		}
	})
}

// DirectChat returns the user's chat with the bot, which has the user's id.
func (p *Platform) DirectChat(_ context.Context, user string) (chat.Place, error) {
	if id, ok := parseID(user); !ok || id < 0 {
		return chat.Place{}, refused(msg.TelegramNotAUser.With(user))
	}
	return chat.Place{Chat: user}, nil
}

// Link returns a link that members can open. Only supergroups have them.
func (p *Platform) Link(_ context.Context, ref chat.Ref) string {
	const supergroups = -1_000_000_000_000 // their ids count down from here
	chatID, topic, err := address(ref.Place)
	switch {
	case err != nil || chatID >= supergroups || ref.Message == "":
		return ""
	case topic != 0:
		return fmt.Sprintf("https://t.me/c/%d/%d/%s", supergroups-chatID, topic, ref.Message)
	default:
		return fmt.Sprintf("https://t.me/c/%d/%s", supergroups-chatID, ref.Message)
	}
}

// Earlier returns nothing, since Telegram gives bots no history.
func (p *Platform) Earlier(context.Context, chat.Ref, int) ([]chat.Quote, error) { return nil, nil }

// KeepsNoHistory implements chat.Historyless.
func (*Platform) KeepsNoHistory() {}

// Members always fails, since Telegram has no user groups.
func (p *Platform) Members(_ context.Context, group string) ([]string, error) {
	return nil, refused(msg.TelegramHasNoGroups.With(group))
}

// Download returns an attached file. Telegram gives bots none over 20 MB.
func (p *Platform) Download(ctx context.Context, a chat.Attachment, limit int64) ([]byte, error) {
	if a.ID == "" {
		return nil, refused(msg.TelegramNotAFile.With(a.Name))
	}
	if a.Size > limit {
		return nil, chat.ErrTooLarge
	}
	file, err := call(ctx, p.api.GetFile, &bot.GetFileParams{FileID: a.ID})
	switch {
	case err != nil && errorSays(err, "file is too big"), err == nil && file.FileSize > limit:
		return nil, chat.ErrTooLarge
	case err != nil:
		return nil, p.explain(err)
	}
	data, err := p.fetch(ctx, p.api.FileDownloadLink(file), limit)
	if err != nil && !errors.Is(err, chat.ErrTooLarge) {
		return nil, fmt.Errorf("cannot download the file from Telegram (%w): send it again", p.scrub(err))
	}
	return data, err
}

func (p *Platform) fetch(ctx context.Context, link string, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fileTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, link, nil)
	if err != nil {
		return nil, err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, chat.ErrTooLarge
	}
	return data, err
}

// call bounds the time of one request.
func call[P, R any](ctx context.Context, method func(context.Context, P) (R, error), params P) (R, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return method(ctx, params)
}

func address(place chat.Place) (chatID int64, topic int, err error) {
	chatID, ok := parseID(place.Chat)
	topic, err = strconv.Atoi(cmp.Or(place.Thread, "0"))
	if !ok || err != nil {
		return 0, 0, refused(msg.TelegramNotAChat.With(strings.TrimSpace(place.Chat + " " + place.Thread)))
	}
	return chatID, topic, nil
}

func textOf(m chat.Message) rich.Text {
	if m.Card != nil {
		return m.Card.Text()
	}
	return m.Text
}

func noPreview() *models.LinkPreviewOptions {
	return &models.LinkPreviewOptions{IsDisabled: bot.True()}
}

// keyboard has no rows for a nil card, and is never null, which Telegram refuses.
func keyboard(card *chat.Card) *models.InlineKeyboardMarkup {
	markup := &models.InlineKeyboardMarkup{InlineKeyboard: [][]models.InlineKeyboardButton{}}
	if card == nil {
		return markup
	}
	colours := map[chat.Tone]string{chat.Good: "success", chat.Bad: "danger"}
	for _, row := range card.Buttons {
		var keys []models.InlineKeyboardButton
		for _, button := range row {
			keys = append(keys, models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Data, Style: colours[button.Tone]})
		}
		if len(keys) > 0 {
			markup.InlineKeyboard = append(markup.InlineKeyboard, keys)
		}
	}
	return markup
}
