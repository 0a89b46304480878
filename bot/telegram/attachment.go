package telegram

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/go-telegram/bot/models"

	"nodbot/bot/chat"
)

// attachmentsOf lists what a message carries besides text. What is no file,
// such as a story, has no ID: it is there so that the bot can say that it cannot read it.
func attachmentsOf(m *models.Message) []chat.Attachment {
	one := func(id, name, mime string, size int64) []chat.Attachment {
		return []chat.Attachment{{ID: id, Name: name, MIME: cmp.Or(mime, "application/octet-stream"), Size: size}}
	}
	switch {
	case m.Document != nil: // an animation is a document too
		return one(m.Document.FileID, cmp.Or(m.Document.FileName, "file"), m.Document.MimeType, m.Document.FileSize)
	case len(m.Photo) > 0:
		largest := m.Photo[len(m.Photo)-1]
		return one(largest.FileID, "photo.jpg", "image/jpeg", int64(largest.FileSize))
	case m.Animation != nil:
		return one(m.Animation.FileID, cmp.Or(m.Animation.FileName, "animation"), m.Animation.MimeType, m.Animation.FileSize)
	case m.Video != nil:
		return one(m.Video.FileID, cmp.Or(m.Video.FileName, "video"), m.Video.MimeType, m.Video.FileSize)
	case m.VideoNote != nil:
		return one(m.VideoNote.FileID, "video message", "video/mp4", int64(m.VideoNote.FileSize))
	case m.Audio != nil:
		return one(m.Audio.FileID, cmp.Or(m.Audio.FileName, "audio"), m.Audio.MimeType, m.Audio.FileSize)
	case m.Voice != nil:
		return one(m.Voice.FileID, "voice message", m.Voice.MimeType, m.Voice.FileSize)
	case m.Sticker != nil:
		return one(m.Sticker.FileID, "sticker", "", int64(m.Sticker.FileSize))
	case m.Story != nil:
		return one("", "story", "", 0)
	case m.RichMessage != nil:
		return one("", "rich message", "", 0)
	default:
		return nil
	}
}

// describe puts into words a message that has no text, but shows some.
func describe(m *models.Message) string {
	var items []string
	switch {
	case m.Venue != nil:
		return fmt.Sprintf("[A place: %s, %s, at %g, %g]", m.Venue.Title, m.Venue.Address, m.Venue.Location.Latitude, m.Venue.Location.Longitude)
	case m.Location != nil:
		return fmt.Sprintf("[A location: %g, %g]", m.Location.Latitude, m.Location.Longitude)
	case m.Contact != nil:
		return fmt.Sprintf("[A contact: %s, %s]", strings.TrimSpace(m.Contact.FirstName+" "+m.Contact.LastName), m.Contact.PhoneNumber)
	case m.Dice != nil:
		return fmt.Sprintf("[A throw of %s: %d]", m.Dice.Emoji, m.Dice.Value)
	case m.Sticker != nil && m.Sticker.Emoji != "":
		return "[A sticker: " + m.Sticker.Emoji + "]"
	case m.Poll != nil:
		for _, option := range m.Poll.Options {
			items = append(items, fmt.Sprintf("%s (%d)", option.Text, option.VoterCount))
		}
		return fmt.Sprintf("[A poll: %s; with their votes: %s]", m.Poll.Question, strings.Join(items, ", "))
	case m.Checklist != nil:
		for _, task := range m.Checklist.Tasks {
			if task.CompletionDate != 0 {
				task.Text += " (done)"
			}
			items = append(items, task.Text)
		}
		return fmt.Sprintf("[A checklist: %s: %s]", m.Checklist.Title, strings.Join(items, ", "))
	default:
		return ""
	}
}
