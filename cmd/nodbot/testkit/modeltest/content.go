package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"nodbot/bot/agent"
)

const maxImageBase64 = 5 << 20

// content is a string, or a list of any protocol's text and image parts.
type content struct {
	Text   string
	Images []agent.Image
	kinds  []string // of its parts
}

type imageSource struct {
	Type, Data string
	MIME       string `json:"media_type"`
}

func (c *content) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, &c.Text) == nil {
		return nil
	}
	var parts []struct {
		Type, Text string
		Source     imageSource
		URL        json.RawMessage `json:"image_url"`
	}
	if json.Unmarshal(data, &parts) != nil {
		return errors.New("content must be a string or a list of parts")
	}
	for _, part := range parts {
		c.Text, c.kinds = c.Text+part.Text, append(c.kinds, part.Type)
		var address struct{ URL string }
		var err error
		switch part.Type {
		case "image":
		case "image_url":
			err = json.Unmarshal(part.URL, &address)
		case "input_image":
			err = json.Unmarshal(part.URL, &address.URL)
		default:
			continue
		}
		if rest, found := strings.CutPrefix(address.URL, "data:"); found {
			part.Source.Type = "base64"
			part.Source.MIME, part.Source.Data, _ = strings.Cut(rest, ";base64,")
		}
		image, fault := part.Source.decode()
		if err = errors.Join(err, fault); err != nil {
			return err
		}
		c.Images = append(c.Images, image)
	}
	return nil
}

// only refuses parts of other kinds than these.
func (c content) only(kinds ...string) error {
	for _, kind := range c.kinds {
		if !slices.Contains(kinds, kind) {
			return fmt.Errorf("a part of type %q is not allowed here", kind)
		}
	}
	return nil
}

func (s imageSource) decode() (agent.Image, error) {
	data, err := base64.StdEncoding.DecodeString(s.Data)
	switch {
	case err != nil || s.Type != "base64" || len(s.Data) > maxImageBase64:
		return agent.Image{}, errors.New("an image must be base64 of at most 5 MB")
	case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, s.MIME) || http.DetectContentType(data) != s.MIME:
		return agent.Image{}, fmt.Errorf("the image is not of the type %q, or that type is not supported", s.MIME)
	}
	return agent.Image{MIME: s.MIME, Data: data}, nil
}
