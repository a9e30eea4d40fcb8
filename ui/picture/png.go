package picture

import (
	"bufio"
	"encoding/binary"
	"io"
	"unicode"
)

const (
	pngSignature = "\x89PNG\r\n\x1a\n"
	// A chunk starts with its length and its type, and ends with a checksum.
	chunkLengthBytes   = 4
	chunkHeaderBytes   = 8
	chunkChecksumBytes = 4
	transparencyChunk  = "tRNS"
)

// withoutMetadata leaves out the chunks of a PNG that hold no pixels, such as a colour profile. Go's decoder has no use
// for them, and yet refuses the image if one has a wrong checksum, which browsers accept. Other formats pass unchanged.
func withoutMetadata(data io.Reader) io.Reader {
	buffered := bufio.NewReader(data)
	if start, err := buffered.Peek(len(pngSignature)); err != nil || string(start) != pngSignature {
		return buffered
	}
	return &pixelChunks{from: buffered, left: int64(len(pngSignature))}
}

// pixelChunks reads a PNG without its metadata.
type pixelChunks struct {
	from *bufio.Reader
	// left is the number of bytes until the next chunk.
	left int64
}

func (c *pixelChunks) Read(into []byte) (int, error) {
	for c.left == 0 {
		if err := c.beginChunk(); err != nil {
			return 0, err
		}
	}
	count, err := io.LimitReader(c.from, c.left).Read(into)
	c.left -= int64(count)
	return count, err
}

// beginChunk skips the next chunk if it is metadata, and otherwise lets it be read.
func (c *pixelChunks) beginChunk() error {
	header, err := c.from.Peek(chunkHeaderBytes)
	if err != nil {
		return err
	}
	size := chunkHeaderBytes + int64(binary.BigEndian.Uint32(header)) + chunkChecksumBytes
	kind := string(header[chunkLengthBytes:])
	// The type of a chunk that a decoder may ignore starts with a small letter.
	if unicode.IsLower(rune(kind[0])) && kind != transparencyChunk {
		_, err := io.CopyN(io.Discard, c.from, size)
		return err
	}
	c.left = size
	return nil
}
