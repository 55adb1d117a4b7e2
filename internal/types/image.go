package types

import "encoding/json"

// ImageMode says what a pixel is made of. The numbers are stored, and are also Daft's.
type ImageMode uint8

// The modes: grey or colour, without or with alpha, in 8 bits, 16 bits or floats.
const (
	AnyMode ImageMode = iota
	ModeL
	ModeLA
	ModeRGB
	ModeRGBA
	ModeL16
	ModeLA16
	ModeRGB16
	ModeRGBA16
	ModeRGB32F
	ModeRGBA32F
)

// ImageModes has the name of each mode, by its number.
var ImageModes = [...]string{"", "L", "LA", "RGB", "RGBA", "L16", "LA16", "RGB16", "RGBA16", "RGB32F", "RGBA32F"}

func (m ImageMode) String() string { return ImageModes[m] }

// Channels returns how many samples make a pixel.
func (m ImageMode) Channels() int { return [...]int{0, 1, 2, 3, 4, 1, 2, 3, 4, 3, 4}[m] }

// Depth returns the bytes of a sample.
func (m ImageMode) Depth() int { return [...]int{0, 1, 1, 1, 1, 2, 2, 2, 2, 4, 4}[m] }

// Sample returns the type of a sample.
func (m ImageMode) Sample() Type { return [...]Type{Uint8, Uint8, Uint16, 4: Float32}[m.Depth()] }

// ImageShape is what all images of a type share. What varies is zero.
type ImageShape struct {
	Mode          ImageMode
	Height, Width int
}

type imageLabel struct {
	Mode   string `json:"mode,omitempty"`
	Height int    `json:"height,omitempty"`
	Width  int    `json:"width,omitempty"`
}

var imageStorage = Struct(Field{"data", Binary}, Field{"height", Uint32}, Field{"width", Uint32}, Field{"mode", Uint8})

// Image returns the type of images. Their data is rows from the top, of interleaved little-endian samples. It is one
// BLOB, so that whatever moves or writes images does nothing for each pixel.
func Image(s ImageShape) Type {
	return imageStorage.Labelled(ImageName, imageLabel{s.Mode.String(), s.Height, s.Width})
}

// ImageShape returns what the images of t share, and whether t is a type of images at all.
func (t Type) ImageShape() (ImageShape, bool) {
	var label imageLabel
	if !t.Is(ImageName) || !t.Storage().Equal(imageStorage) || json.Unmarshal(t.Extension.Metadata, &label) != nil {
		return ImageShape{}, false
	}
	for mode, name := range ImageModes {
		if name == label.Mode {
			return ImageShape{ImageMode(mode), label.Height, label.Width}, true
		}
	}
	return ImageShape{}, false
}
