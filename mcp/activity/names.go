package activity

import (
	"strings"

	"patchbay/internal/text/jsontext"
	"patchbay/internal/text/redact"
	"patchbay/internal/text/sanitize"
)

const (
	// maxNameBytes is the length that MCP allows the name of a tool.
	maxNameBytes = 128
	maxPathBytes = 512
	// maxMaskedBytes bounds the text that is searched for secrets.
	maxMaskedBytes = 4096
)

// cleanName masks a name, makes it one harmless line, and cuts it to about limit bytes. Masking comes first, since
// half a secret would not be recognised.
func cleanName(name string, limit int, secrets *redact.Redactor) string {
	if len(name) >= maxMaskedBytes {
		name = secrets.Head(name[:maxMaskedBytes])
	} else {
		name = secrets.String(name)
	}
	for _, token := range redact.Tokens(name) {
		name = strings.ReplaceAll(name, token, redact.Mask("token"))
	}
	name = sanitize.Line(name)
	if len(name) > limit {
		return strings.ToValidUTF8(name[:limit], "") + "…"
	}
	return name
}

// head copies the start of a name. The name may be a slice of a large request, which a queue must not keep alive.
func head(name string) string {
	return strings.Clone(name[:min(len(name), maxMaskedBytes)])
}

func toolID(name string) string { return jsontext.ShortDigest(head(name)) }

// serverID is a digest, since the origin of a server of the command line may hold a secret.
func serverID(origin, name string) string { return jsontext.ShortDigest(origin + "\n" + name) }
