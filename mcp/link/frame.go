package link

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"patchbay/internal/text/jsontext"
)

const (
	byteOrderMark = "\ufeff"
	// messageStart is how nearly every server begins a message.
	messageStart = `{"jsonrpc"`
	jsonNull     = "null"
)

// frame is a JSON-RPC message, split in one pass. Each string but method holds JSON, and is empty if it is absent.
type frame struct {
	raw     string
	version string
	id      string
	method  string
	params  string
	result  string
	failure string
	// namesError is also true of an error member that is only a placeholder.
	namesError bool
}

func parseFrame(raw string) frame {
	f := frame{raw: raw}
	var failure gjson.Result
	for key, value := range jsontext.Members(gjson.Parse(raw)) {
		switch key {
		case "jsonrpc":
			f.version = value.Raw
		case "id":
			if value.Type != gjson.Null {
				f.id = value.Raw
			}
		case "method":
			f.method = value.Str
		case "params":
			f.params = value.Raw
		case "result":
			f.result = value.Raw
		case "error":
			failure = value
			f.namesError = true
		}
	}
	// Some servers write both members, and fill the unused one with an empty value.
	hasResult := f.result != "" && f.result != jsonNull
	isPlaceholder := failure.Type == gjson.Null || (hasResult && isBlank(failure))
	if !isPlaceholder {
		f.failure = failure.Raw
	}
	return f
}

// isBlank reports whether a value is null, false, 0 or "", or holds nothing but those.
func isBlank(value gjson.Result) bool {
	if value.Type != gjson.JSON {
		return value.Type != gjson.True && value.Num == 0 && value.Str == ""
	}
	blank := true
	value.ForEach(func(_, member gjson.Result) bool {
		blank = isBlank(member)
		return blank
	})
	return blank
}

// isMessage tells JSON-RPC from other JSON, such as a log line. A reply may leave out the version.
func (f frame) isMessage() bool {
	return f.version != "" || (f.id != "" && (f.result != "" || isObject(f.failure)))
}

func (f frame) hasOutcome() bool { return f.result != "" || f.failure != "" }

// isReply is also true of a reply that repeats the method, and of one whose result JavaScript left out as undefined.
func (f frame) isReply() bool { return f.hasOutcome() || (f.method == "" && f.id != "") }

// asCall returns a request or a notification on one line, in the strict form outside which mcp-go would drop it.
func (f frame) asCall() frame {
	call := `{"jsonrpc":"2.0"`
	if f.id != "" {
		call += `,"id":` + f.id
	}
	call += `,"method":` + jsontext.Quote(f.method)
	if isObject(f.params) {
		// In valid JSON, a line break can only be white space.
		call += `,"params":` + strings.ReplaceAll(strings.ReplaceAll(f.params, "\n", " "), "\r", " ")
	}
	f.raw = call + "}"
	return f
}

// framesIn returns the frames in valid JSON, which is one of them or a batch.
func framesIn(valid string) []frame {
	if !strings.HasPrefix(valid, "[") {
		return []frame{parseFrame(valid)}
	}
	var frames []frame
	for _, element := range gjson.Parse(valid).Array() {
		frames = append(frames, parseFrame(element.Raw))
	}
	return frames
}

// cutValue splits text after the JSON value with which it starts.
func cutValue(text string) (value, rest string, ok bool) {
	decoder := json.NewDecoder(strings.NewReader(text))
	var raw json.RawMessage
	if err := decoder.Decode(&raw); err != nil {
		return "", text, false
	}
	return string(raw), text[decoder.InputOffset():], jsontext.Valid(string(raw))
}

// trimText removes the white space and the byte-order mark around a message.
func trimText(text string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), byteOrderMark))
}
