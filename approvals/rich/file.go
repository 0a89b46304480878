package rich

// File is sent as an attachment. It is never empty, nor over MaxFileSize.
type File struct {
	Name    string `json:"name"`
	MIME    string `json:"mime"`
	Data    []byte `json:"data"`
	Caption string `json:"caption,omitempty"` // at most 1,000 characters
}

// MaxFileSize is the largest file that the bot sends, in bytes.
const MaxFileSize = 8 << 20
