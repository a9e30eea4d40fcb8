package picture_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"slices"
	"strings"
	"testing"

	. "patchbay/internal/test/kit"
	"patchbay/ui/picture"
)

func encode(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func blankPNG(t *testing.T) []byte {
	var data bytes.Buffer
	Must(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, 6, 4))))
	return data.Bytes()
}

// claiming returns a small PNG whose header gives another size.
func claiming(t *testing.T, width, height uint32) string {
	const chunkStart, widthStart, heightStart, sumStart = 12, 16, 20, 29
	data := blankPNG(t)
	binary.BigEndian.PutUint32(data[widthStart:], width)
	binary.BigEndian.PutUint32(data[heightStart:], height)
	binary.BigEndian.PutUint32(data[sumStart:], crc32.ChecksumIEEE(data[chunkStart:sumStart]))
	return encode(data)
}

func TestTheFormatComesFromTheBytes(t *testing.T) {
	blank := image.NewGray(image.Rect(0, 0, 6, 4))
	var asJPEG, asGIF bytes.Buffer
	Must(t, jpeg.Encode(&asJPEG, blank, nil))
	Must(t, gif.Encode(&asGIF, blank, nil))
	cases := map[string]string{
		".png":  encode(blankPNG(t)),
		".jpeg": encode(asJPEG.Bytes()),
		".gif":  encode(asGIF.Bytes()),
		".webp": "UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==",
	}
	for want, encoded := range cases {
		t.Run(want, func(t *testing.T) {
			source, err := picture.Inspect(encoded)
			Must(t, err)
			data, extension, err := source.File()
			Must(t, err)
			Equal(t, extension, want)
			Equal(t, encode(data), encoded)
		})
	}
}

func TestTheHeaderAloneRefusesAnImage(t *testing.T) {
	cases := []struct{ name, encoded, want string }{
		{name: "too many pixels", encoded: claiming(t, 5001, 5000), want: "5001×5000 it is over the limit"},
		{name: "too long a side", encoded: claiming(t, 40_000, 1), want: "over the limit"},
		{name: "a script", encoded: encode([]byte("#!/bin/sh\nexit 0\n")), want: "not a PNG"},
		{name: "an SVG", encoded: encode([]byte("<svg></svg>")), want: "not a PNG"},
		{name: "no base64", encoded: "\x1b[2J", want: "not a PNG"},
		{name: "half a header", encoded: encode(blankPNG(t)[:20]), want: "damaged"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			_, err := picture.Inspect(c.encoded)
			Fails(t, err, c.want)
		})
	}
}

func TestAnImageThatDoesNotDecodeGivesNoPixelsAndNoFile(t *testing.T) {
	source, err := picture.Inspect(claiming(t, 60, 40))
	Must(t, err)
	_, err = source.Pixels(image.Pt(10, 10))
	Fails(t, err, "damaged")
	_, _, err = source.File()
	Fails(t, err, "damaged")
}

// The logo that the reference server "everything" sends has a colour profile with a wrong checksum.
func TestAPNGWithDamagedMetadataKeepsItsPixelsAndItsTransparency(t *testing.T) {
	const headerEnd = 33
	drawing := image.NewPaletted(image.Rect(0, 0, 2, 1), color.Palette{color.Transparent, color.White})
	drawing.SetColorIndex(1, 0, 1)
	var data bytes.Buffer
	Must(t, png.Encode(&data, drawing))
	damaged := slices.Insert(data.Bytes(), headerEnd, []byte("\x00\x00\x00\x02iCCPxx\x00\x00\x00\x00")...)

	source, err := picture.Inspect(encode(damaged))
	Must(t, err)
	pixels, err := source.Pixels(image.Pt(2, 1))
	Must(t, err)
	Equal(t, pixels.Pix, []uint8{128, 128, 128, 255, 255, 255, 255, 255})
	file, _, err := source.File()
	Must(t, err)
	Equal(t, file, damaged)
}

func TestScalingTakesTheMeanOverGrey(t *testing.T) {
	source := image.NewNRGBA(image.Rect(10, 10, 14, 11))
	source.Set(10, 10, color.White)
	source.Set(11, 10, color.NRGBA{R: 255, A: 255})
	scaled := picture.Scale(source, image.Pt(2, 1))
	Equal(t, scaled.RGBAAt(0, 0), color.RGBA{R: 255, G: 127, B: 127, A: 255})
	Equal(t, scaled.RGBAAt(1, 0), color.RGBA{R: 128, G: 128, B: 128, A: 255})
}

func TestTheTerminalGetsNoneOfTheServersBytes(t *testing.T) {
	source, err := picture.Inspect(encode(append(blankPNG(t), "stowaway"...)))
	Must(t, err)
	sequence, err := source.Transmit(16, 6, 2)
	Must(t, err)
	options, payload, _ := strings.Cut(strings.TrimSuffix(sequence, "\x1b\\"), ";")
	Equal(t, options, "\x1b_Gf=100,q=2,i=16,U=1,c=6,r=2,a=T")
	data, err := base64.StdEncoding.DecodeString(payload)
	Must(t, err)
	Contains(t, string(data), "\x89PNG")
	Lacks(t, string(data), "stowaway")
}

func TestOnlyTerminalsWithPlaceholdersGetGraphics(t *testing.T) {
	cases := map[string]bool{
		"kitty(0.28.0)": true,
		"kitty(1.0.0)":  true,
		"ghostty 1.1.3": true,
		"kitty(0.26.5)": false,
		"tmux 3.3a":     false,
		"XTerm(379)":    false,
		"":              false,
	}
	for version, want := range cases {
		t.Run(version, func(t *testing.T) { Equal(t, picture.HasPlaceholders(version), want) })
	}
}
