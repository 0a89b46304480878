package telegram

import (
	"cmp"

	"github.com/go-telegram/bot/models"

	"nodbot/bot/chat"
)

// attachmentsOf lists what a message carries besides text. What is no file,
// such as a poll, has no ID: it is there so that the bot can say that it cannot read it.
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
	case m.Location != nil:
		return one("", "location", "", 0)
	case m.Contact != nil:
		return one("", "contact", "", 0)
	case m.Poll != nil:
		return one("", "poll", "", 0)
	case m.Checklist != nil:
		return one("", "checklist", "", 0)
	case m.Story != nil:
		return one("", "story", "", 0)
	case m.RichMessage != nil:
		return one("", "rich message", "", 0)
	default:
		return nil
	}
}
