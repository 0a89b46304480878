package turn

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"nodbot/approvals/calls"
	"nodbot/approvals/rich"
	"nodbot/approvals/tools"
	"nodbot/bot/agent"
	"nodbot/store"
	"nodbot/store/work"
)

// A message holds only an image's Ref. An image sent with a request is a blob under that
// Ref. One from a tool stays with its result, and its Ref is "CALL#POSITION".
const (
	sentImages  store.Blobs      = "image/"
	imageExpiry work.ExpiryIndex = "images"
)

// isImage reports whether the bytes are of a kind that models take.
func isImage(data []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(data))
}

// keepImages stores the images of a request, for its later steps and for the history.
func keepImages(tx *store.Tx, images []agent.Image) {
	for _, image := range images {
		sentImages.Put(tx, image.Ref, image.Data)
		imageExpiry.Put(tx, image.Ref, tx.Now())
	}
}

// resultImages points to the first images among a result's files.
func resultImages(call string, files []tools.File) (images []agent.Image) {
	for i, file := range files {
		if len(images) < agent.MaxImages && isImage(file.Data) {
			images = append(images, agent.Image{Ref: fmt.Sprint(call, "#", i), Name: rich.OneLine(file.Name, 80)})
		}
	}
	return images
}

func hasToolImage(messages []agent.Message) bool {
	return slices.ContainsFunc(messages, func(m agent.Message) bool { return m.Role == agent.Tool && len(m.Images) > 0 })
}

// loadImage returns nil for an image that is no longer kept.
func loadImage(ctx context.Context, s *store.Store, ref string) (data []byte, err error) {
	err = s.View(ctx, func(tx *store.Tx) error {
		call, position, ofResult := strings.Cut(ref, "#")
		if !ofResult {
			data = sentImages.Get(tx, ref)
			return nil
		}
		result, kept := calls.Results.Get(tx, call)
		if !kept {
			whole, _ := calls.Get(tx, call)
			result.Files = stepImages(tx, whole)
		}
		if i, err := strconv.Atoi(position); err == nil && i < len(result.Files) {
			// A copy lets go of the result's other files. One byte past the limit is enough to refuse it.
			data = bytes.Clone(result.Files[i].Data[:min(len(result.Files[i].Data), agent.MaxImageBytes+1)])
		}
		return nil
	})
	return data, err
}
