package luabind

import (
	"errors"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/extract/picture"
)

// pageImage leaves out what cannot be known of a picture, and raises if the script asks for that.
func pageImage(c *call) int {
	p, in := receiver[*page](c), c.in
	c.atMost(0)
	p.Read()
	found, err := picture.Read(p.Body)
	c.must(err)
	if found == nil {
		return c.give(lua.LNil)
	}
	image := in.newRecord("format", lua.LString(found.Format))
	if found.Width == 0 {
		return c.give(in.lacking(image, errors.New("a picture in the format "+found.Format+" cannot be decoded; test its .format first")))
	}
	image.RawSetString("width", lua.LNumber(found.Width))
	image.RawSetString("height", lua.LNumber(found.Height))
	cascade := in.script.settings.Cascade
	if cascade == nil {
		if cascade, err = picture.DefaultCascade(); err != nil {
			return c.give(in.lacking(image, err))
		}
	}
	boxes, isPortrait, err := found.Faces(cascade)
	c.must(err)
	faces := in.newList(len(boxes))
	for _, box := range boxes {
		faces.Append(in.newRecord("x", lua.LNumber(box.Min.X), "y", lua.LNumber(box.Min.Y), "width", lua.LNumber(box.Dx()), "height", lua.LNumber(box.Dy())))
	}
	image.RawSetString("faces", faces)
	image.RawSetString("portrait", lua.LBool(isPortrait))
	return c.give(image)
}

// lacking makes an image raise for any of its fields that it has not got.
func (in *instance) lacking(image *lua.LTable, why error) *lua.LTable {
	image.Metatable = in.newRecord("__index", in.bind("page:image", 1, func(c *call) int {
		if slices.Contains([]string{"width", "height", "faces", "portrait"}, c.arg(1).String()) {
			c.mistake("%s: %v", c.name, why)
		}
		return 0
	}))
	return image
}
