package tool

// Extension returns the ending for a file of the content, such as ".png". It knows only harmless types, so that a
// server cannot choose to be saved as a program.
func (c Content) Extension() string {
	extensions := map[string]string{
		"application/gzip": ".gz",
		"application/json": ".json",
		"application/pdf":  ".pdf",
		"application/zip":  ".zip",
		"audio/mpeg":       ".mp3",
		"audio/ogg":        ".ogg",
		"audio/wav":        ".wav",
		"image/gif":        ".gif",
		"image/jpeg":       ".jpg",
		"image/png":        ".png",
		"image/svg+xml":    ".svg",
		"image/webp":       ".webp",
		"text/plain":       ".txt",
	}
	if known, ok := extensions[c.MIME]; ok {
		return known
	}
	if !c.Binary() {
		return ".txt"
	}
	return ".bin"
}
