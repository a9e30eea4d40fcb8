package llm

import (
	"encoding/base64"
	"net/http"
	"slices"
)

// maxImageBytes is the lowest of the providers' limits on the length of an image in base64.
const maxImageBytes = 5 << 20

// Image is a picture, in base64.
type Image struct {
	MIME string `json:"mime"`
	Data string `json:"data"`
	// AsBlock means that a caller over HTTP sent it as a block of LangChain's for JavaScript, and not as a URL.
	AsBlock bool `json:"asBlock,omitempty"`
}

// NewImage encodes a picture. It reports false for data that a provider would refuse, since that data would stay in
// the thread and stop every later request too.
func NewImage(data []byte) (Image, bool) {
	mime := http.DetectContentType(data)
	supported := slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mime)
	if !supported || base64.StdEncoding.EncodedLen(len(data)) > maxImageBytes {
		return Image{}, false
	}
	return Image{MIME: mime, Data: base64.StdEncoding.EncodeToString(data)}, true
}

func (i Image) dataURL() string { return "data:" + i.MIME + ";base64," + i.Data }
