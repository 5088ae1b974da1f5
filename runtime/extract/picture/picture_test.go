package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"os"
	"slices"
	"testing"

	. "scrape/runtime/testenv"
)

func described(file []byte) string {
	p, err := Read(file)
	if p == nil {
		return fmt.Sprint(err)
	}
	return fmt.Sprint(p.Format, " ", p.Width, "×", p.Height)
}

// turned returns a JPEG with an EXIF orientation.
func turned(t *testing.T, picture image.Image, orientation byte) []byte {
	var file bytes.Buffer
	Must(t, jpeg.Encode(&file, picture, &jpeg.Options{Quality: 95}))
	exif := "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00\x00\x00\x00\x00"
	return slices.Concat(file.Bytes()[:2], []byte(exif), file.Bytes()[2:])
}

func TestFormatAndSize(t *testing.T) {
	blank := image.NewGray(image.Rect(0, 0, 30, 20))
	var asPNG, asGIF bytes.Buffer
	Must(t, png.Encode(&asPNG, blank))
	Must(t, gif.Encode(&asGIF, blank, nil))
	for file, want := range map[string]string{
		asPNG.String(): "png 30×20", asGIF.String(): "gif 30×20", string(turned(t, blank, 3)): "jpeg 30×20", string(turned(t, blank, 6)): "jpeg 20×30",
		`<?xml version="1.0"?><!-- a --><svg id="a"/>`: "svg 0×0", "\x00\x00\x00\x1cftypavif": "avif 0×0", "<html><svg>": "<nil>", "": "<nil>", "BMW sells cars": "<nil>",
		asPNG.String()[:20]:                  "the png is damaged: unexpected EOF",
		"GIF89a\xff\xff\xff\xff\x00\x00\x00": "the picture has 65535 by 65535 pixels, and the limit is 50 million",
	} {
		Equal(t, fmt.Sprintf("%.20q", file), described([]byte(file)), want)
	}
	_, err := ParseCascade(asPNG.Bytes())
	Holds(t, fmt.Sprint(err), "no cascade")
}

type labelled struct {
	File     string
	Portrait bool
}

func facesIn(t *testing.T, file []byte) ([]image.Rectangle, bool) {
	cascade, err := DefaultCascade()
	Must(t, err)
	p, err := Read(file)
	Must(t, err)
	faces, isPortrait, err := p.Faces(cascade)
	Must(t, err)
	return faces, isPortrait
}

// TestScore holds out every second picture. The least score of a face is chosen on the others.
func TestScore(t *testing.T) {
	Slow(t)
	var score, heldOut F1
	var tally Tally
	for i, c := range Cases[labelled](t, "pictures") {
		file, err := os.ReadFile(Corpus(t, "pictures", c.File))
		Must(t, err)
		isPortrait := Timed(&tally, func() bool { _, is := facesIn(t, file); return is })
		score.Add(isPortrait, c.Portrait, true)
		tally.Add(t, isPortrait == c.Portrait)
		if i%2 == 1 {
			heldOut.Add(isPortrait, c.Portrait, true)
		}
	}
	score.Report(t, "portraits, F1", 0.93, tally.Each())
	heldOut.Report(t, "portraits, F1, held out", 0.85, tally.Each())
	tally.Report(t, "portraits, right", 0.93)
}

func TestAFaceIsFoundInALargePictureThatIsStoredOnItsSide(t *testing.T) {
	cases := Cases[labelled](t, "pictures")
	file, err := os.ReadFile(Corpus(t, "pictures", cases[slices.IndexFunc(cases, func(c labelled) bool { return c.Portrait })].File))
	Must(t, err)
	small, err := jpeg.Decode(bytes.NewReader(file))
	Must(t, err)
	const scale = 5
	size := small.Bounds().Size().Mul(scale)
	stored := image.NewGray(image.Rect(0, 0, size.Y, size.X))
	for i := range stored.Pix { // a quarter turn to the left, which orientation 6 undoes
		x, y := i%size.Y, i/size.Y
		stored.Set(x, y, small.At((size.X-1-y)/scale, x/scale))
	}
	want, _ := facesIn(t, file)
	got, isPortrait := facesIn(t, turned(t, stored, 6))
	if centre := want[0].Min.Add(want[0].Max).Div(2).Mul(scale); !isPortrait || !centre.In(got[0]) {
		t.Errorf("got %v, want a portrait with a face at %v", got, centre)
	}
}

func FuzzOrientation(f *testing.F) {
	f.Add([]byte("Exif\x00\x00II\x2a\x00\x08\x00\x00\x00\x01\x00\x12\x01\x03\x00\x01\x00\x00\x00\x06\x00\x00\x00"))
	f.Fuzz(func(_ *testing.T, file []byte) { orientationOf(file) })
}
