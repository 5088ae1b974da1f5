package picture

import (
	"cmp"
	"encoding/binary"
	"errors"
	"image"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"sync"

	pigo "github.com/esimov/pigo/core"
)

// Cascade finds faces. It is safe for concurrent use.
type Cascade struct{ trees *pigo.Pigo }

// CascadeFile is the name of pigo's own.
const CascadeFile = "facefinder"

// ParseCascade reads a file in pigo's format.
func ParseCascade(file []byte) (*Cascade, error) {
	const head, deepest = 16, 10
	if len(file) > head {
		depth, count := binary.LittleEndian.Uint32(file[8:]), binary.LittleEndian.Uint32(file[12:])
		if depth > 0 && depth <= deepest && uint64(len(file)) == head+uint64(count)*8<<depth { // pigo trusts these
			trees, err := pigo.NewPigo().Unpack(file)
			return &Cascade{trees}, err
		}
	}
	return nil, errors.New("it is no cascade in pigo's format")
}

// DefaultCascade is the one beside the program, as in a release, or else the one in the module that the program was built with.
var DefaultCascade = sync.OnceValues(func() (*Cascade, error) {
	program, _ := os.Executable() // without it there is the module
	program, _ = filepath.EvalSymlinks(program)
	code := runtime.FuncForPC(reflect.ValueOf(pigo.NewPigo).Pointer())
	source, _ := code.FileLine(code.Entry())
	for _, folder := range []string{filepath.Dir(program), filepath.Join(source, "..", "..", "cascade")} {
		if file, err := os.ReadFile(filepath.Join(folder, CascadeFile)); err == nil && filepath.IsAbs(folder) {
			return ParseCascade(file)
		}
	}
	return nil, errors.New("finding faces needs the file " + CascadeFile + " of a release archive; put it beside the program, or name it in the setting cascade")
})

// Faces returns the boxes of those that look at the viewer, the largest first. The picture is a portrait if one or two
// of them are at least a seventh of its shorter side.
func (p *Picture) Faces(cascade *Cascade) (faces []image.Rectangle, isPortrait bool, err error) {
	const longestSide, leastFace, leastScore, sameFace = 640, 24, 60, 0.2
	factor := max(1, float64(max(p.Width, p.Height))/longestSide)
	grey, err := p.grey(factor)
	if err != nil {
		return nil, false, err
	}
	size := grey.Rect.Size()
	found := cascade.trees.RunCascade(pigo.CascadeParams{
		MinSize: leastFace, MaxSize: min(size.X, size.Y), ShiftFactor: 0.1, ScaleFactor: 1.1,
		ImageParams: pigo.ImageParams{Pixels: grey.Pix, Rows: size.Y, Cols: size.X, Dim: grey.Stride},
	}, 0)
	clusters := cascade.trees.ClusterDetections(found, sameFace)
	slices.SortStableFunc(clusters, func(a, b pigo.Detection) int { return cmp.Compare(b.Q, a.Q) })
	large := 0
	for _, face := range clusters {
		scaled := func(length int) int { return int(float64(length) * factor) }
		box := image.Rect(scaled(face.Col-face.Scale/2), scaled(face.Row-face.Scale/2), scaled(face.Col+face.Scale/2), scaled(face.Row+face.Scale/2))
		centre := image.Pt(scaled(face.Col), scaled(face.Row))
		if face.Q < leastScore || slices.ContainsFunc(faces, centre.In) { // pigo's clusters overlap
			continue
		}
		faces = append(faces, box.Intersect(image.Rect(0, 0, p.Width, p.Height)))
		if 7*face.Scale >= min(size.X, size.Y) {
			large++
		}
	}
	slices.SortStableFunc(faces, func(a, b image.Rectangle) int { return b.Dx() - a.Dx() })
	return faces, large == 1 || large == 2, nil
}
