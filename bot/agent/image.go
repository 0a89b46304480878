package agent

import (
	"fmt"
	"net/http"
	"slices"
)

// Limits on the images of one request. They are the strictest provider's, before base64 adds a third.
const (
	MaxImages     = 8
	MaxImageBytes = 3_750_000
	maxTotalBytes = 12_000_000
)

// Image is a picture in a user's message or a tool's result. Only its Ref and Name are stored with the message.
type Image struct {
	// Ref is the caller's key for the bytes.
	Ref  string `json:"ref"`
	Name string `json:"name,omitempty"`

	// Data is set for each request, as by LoadImages. Without it the model gets a note.
	Data []byte `json:"-"`
	// MIME is set by Fit, from Data: providers refuse a type that the bytes do not bear out.
	MIME string `json:"-"`
}

// LoadImages fills in the Data of the newest MaxImages images. Load returns nil for one that is gone.
func (r Request) LoadImages(load func(ref string) []byte) Request {
	count := 0
	return r.eachImage(func(image *Image) string {
		if count++; image.Data == nil && count <= MaxImages {
			image.Data = load(image.Ref)
		}
		return ""
	})
}

// limitImages keeps the newest images that every provider takes.
func (r Request) limitImages() Request {
	count, total := 0, 0
	return r.eachImage(func(image *Image) string {
		image.MIME = http.DetectContentType(image.Data)
		switch size := len(image.Data); {
		case count == MaxImages || total+size > maxTotalBytes && size <= MaxImageBytes:
			return "newer images take its room"
		case size == 0:
			return "it is no longer kept"
		case size > MaxImageBytes:
			return fmt.Sprintf("it is larger than %.2f MB", MaxImageBytes/1e6)
		case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MIME):
			return "it is not PNG, JPEG, GIF or WebP"
		}
		count, total = count+1, total+len(image.Data)
		return ""
	})
}

// fewerImages gives up the history's images before the turn's, so that one broken image does not cost all later ones.
func (r Request) fewerImages() Request {
	without := r.eachImage(func(*Image) string { return "your provider refused it" })
	if hasImages(r.History) {
		without.Turn = r.Turn
	}
	return without
}

func hasImages(messages []Message) bool {
	return slices.ContainsFunc(messages, func(m Message) bool { return len(m.Images) > 0 })
}

// eachImage visits copies of the images, the newest first. One for which visit gives a reason becomes a note.
func (r Request) eachImage(visit func(*Image) (whyNot string)) Request {
	r.History, r.Turn = slices.Clone(r.History), slices.Clone(r.Turn)
	for _, messages := range [][]Message{r.Turn, r.History} {
		for i, m := range slices.Backward(messages) {
			var kept []Image
			for _, image := range m.Images {
				if whyNot := visit(&image); whyNot == "" {
					kept = append(kept, image)
				} else {
					m.Text += fmt.Sprintf("\n[You cannot see the image %.80q: %s. Say so if it matters.]", image.Name, whyNot)
				}
			}
			m.Images = kept
			messages[i] = m
		}
	}
	return r
}
