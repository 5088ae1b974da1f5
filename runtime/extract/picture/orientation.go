package picture

import (
	"bytes"
	"encoding/binary"
)

// orientation is how a camera has stored a picture: mirrored along the axes as it is shown, and then transposed.
type orientation struct{ mirrorsX, mirrorsY, isTransposed bool }

// orientations are by EXIF's numbers.
var orientations = map[uint16]orientation{
	2: {true, false, false}, 3: {true, true, false}, 4: {false, true, false},
	5: {false, false, true}, 6: {true, false, true}, 7: {true, true, true}, 8: {false, true, true},
}

// stored returns where a file has the pixel that is shown at a place.
func (o orientation) stored(x, y, width, height int) (int, int) {
	if o.mirrorsX {
		x = width - 1 - x
	}
	if o.mirrorsY {
		y = height - 1 - y
	}
	if o.isTransposed {
		return y, x
	}
	return x, y
}

// orientationOf reads a JPEG's EXIF.
func orientationOf(file []byte) orientation {
	const tag, entrySize = 0x0112, 12
	_, exif, _ := bytes.Cut(file[:min(len(file), 256<<10)], []byte("Exif\x00\x00"))
	if len(exif) < 8 {
		return orientation{}
	}
	var order binary.ByteOrder = binary.BigEndian
	if exif[0] == 'I' {
		order = binary.LittleEndian
	}
	directory := exif[min(uint64(order.Uint32(exif[4:])), uint64(len(exif)-2)):]
	entries := directory[2:]
	for left := order.Uint16(directory); left > 0 && len(entries) >= entrySize; left, entries = left-1, entries[entrySize:] {
		if order.Uint16(entries) == tag {
			return orientations[order.Uint16(entries[8:])]
		}
	}
	return orientation{}
}
