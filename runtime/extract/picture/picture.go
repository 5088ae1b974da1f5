// Package picture reads an image's format and size, and finds faces in it. It identifies nobody.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // each of these registers its format
	_ "image/jpeg"
	_ "image/png"
	"regexp"
	"sync"

	_ "golang.org/x/image/bmp"
	_ "golang.org/x/image/tiff"
	_ "golang.org/x/image/webp"
)

// MaxPixels bounds a picture that is decoded.
const MaxPixels = 50_000_000

// Picture is an image file.
type Picture struct {
	Format string
	// Width and Height are as it is shown, turned as its EXIF says. They are 0 for a format that cannot be decoded.
	Width, Height int

	file        []byte
	orientation orientation
}

// undecodable finds the formats that are only named. Each group has the name of one.
var undecodable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^(?:.{4}ftyp(?:(?P<avif>avi[fs])|(?P<heic>hei[cx]|mif1))|\x{feff}?\s*(?:<[?!][^>]*>\s*)*<(?P<svg>svg)[\s>])`)
})

// Read returns nil for a file that is no picture, and an error for one that is damaged or above MaxPixels.
func Read(file []byte) (*Picture, error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(file))
	switch {
	case errors.Is(err, image.ErrFormat), err != nil && format == "bmp" && bytes.IndexByte(file, 0) < 0: // a text may begin with BM
		for i, group := range undecodable().FindSubmatch(file[:min(len(file), 2048)]) {
			if i > 0 && group != nil {
				return &Picture{Format: undecodable().SubexpNames()[i]}, nil
			}
		}
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("the %s is damaged: %w", format, err)
	case config.Width < 1 || config.Height < 1 || config.Width > MaxPixels/config.Height:
		return nil, fmt.Errorf("the picture has %d by %d pixels, and the limit is %d million", config.Width, config.Height, MaxPixels/1_000_000)
	}
	p := &Picture{Format: format, Width: config.Width, Height: config.Height, file: file}
	if format == "jpeg" {
		p.orientation = orientationOf(file)
	}
	if p.orientation.isTransposed {
		p.Width, p.Height = p.Height, p.Width
	}
	return p, nil
}

// grey returns the picture as it is shown on white, scaled down by a factor of at least 1.
func (p *Picture) grey(factor float64) (*image.Gray, error) {
	source, _, err := image.Decode(bytes.NewReader(p.file))
	if err != nil {
		return nil, fmt.Errorf("the %s is damaged: %w", p.Format, err)
	}
	out := image.NewGray(image.Rect(0, 0, int(float64(p.Width)/factor), int(float64(p.Height)/factor)))
	// A few samples stand for each pixel's area, so that the cost does not grow with the source.
	samples, corner := min(4, int(factor+0.99)), source.Bounds().Min
	for i := range out.Pix {
		sum := uint32(0)
		for s := range samples * samples {
			at := func(pixel, sample int) int {
				return int((float64(pixel) + (float64(sample)+0.5)/float64(samples)) * factor)
			}
			x, y := p.orientation.stored(at(i%out.Stride, s%samples), at(i/out.Stride, s/samples), p.Width, p.Height)
			r, g, b, a := source.At(corner.X+x, corner.Y+y).RGBA()
			sum += ((299*r+587*g+114*b)/1000 + 0xffff - a) >> 8
		}
		out.Pix[i] = uint8(sum / uint32(samples*samples))
	}
	return out, nil
}
