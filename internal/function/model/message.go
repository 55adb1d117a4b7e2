package model

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/image/raster"
	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

const (
	// maxPartBytes is more than any service takes in one file.
	maxPartBytes = 64 << 20
	// copies is how many times its size a file takes on its way: as it is, and in base 64 in a part and in a request.
	copies = 4
)

var errPartSize = fmt.Errorf("a part of the message is larger than the limit of %d MiB", maxPartBytes>>20)

type partKind int

const (
	textPart partKind = iota
	imagePart
	filePart
)

// part is one piece of a message.
type part struct {
	kind    partKind
	content string // text, or else a URL, which usually holds the data
	name    string // of a file
}

func isImage(t types.Type) bool {
	_, ok := t.ImageShape()
	return ok
}

func isFile(t types.Type) bool {
	_, ok := t.MediaType()
	return ok
}

// isMessage reports whether values of a type can be sent to a model.
func isMessage(t types.Type) bool {
	switch {
	case isImage(t) || isFile(t):
		return true
	case t.Kind == types.KindList || t.Kind == types.KindFixedList:
		return isMessage(t.Elem())
	case t.Kind == types.KindStruct:
		return !slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !isMessage(f.Type) })
	}
	return t.Kind == types.KindNull || t.Kind == types.KindString || t.Kind == types.KindBinary && !t.Is(types.PythonName)
}

// isPicture reports whether a type holds one image, or the file of one.
func isPicture(t types.Type) bool {
	return isImage(t) || isFile(t) || t.Kind == types.KindNull || t.Equal(types.Binary)
}

// pieces returns the values that a message is made of, without lists and rows.
func pieces(message types.Value) (found []types.Value) {
	if message.Null || isImage(message.Type) || isFile(message.Type) || !message.Type.IsNested() {
		return []types.Value{message}
	}
	for _, item := range message.Items {
		found = append(found, pieces(item)...)
	}
	return found
}

// describe says what a model was given, for errors and rejects files.
func describe(message types.Value) string {
	var words []string
	for _, v := range pieces(message) {
		switch {
		case v.Null:
			words = append(words, "NULL")
		case isImage(v.Type):
			words = append(words, fmt.Sprintf("an image of %d by %d", v.Items[2].Int(), v.Items[1].Int()))
		case isFile(v.Type):
			words = append(words, storage.RedactPath(transfer.ReferenceOf(v).URL))
		case v.Type.Kind == types.KindString:
			words = append(words, function.Brief(storage.Redact(string(v.Bytes))))
		default:
			words = append(words, fmt.Sprintf("%d bytes", len(v.Bytes)))
		}
	}
	return strings.Join(words, ", ")
}

// partOf returns the part for one of the [pieces] that is not NULL.
func partOf(ctx context.Context, v types.Value) (part, error) {
	switch {
	case isImage(v.Type):
		return encodeImage(ctx, v)
	case isFile(v.Type):
		return readFile(ctx, transfer.ReferenceOf(v))
	case v.Type.Kind == types.KindString:
		return part{content: string(v.Bytes)}, makeRoom(ctx, len(v.Bytes))
	}
	if err := makeRoom(ctx, len(v.Bytes)); err != nil {
		return part{}, err
	}
	return partOfData(v.Bytes, "")
}

// pictureOf is [partOf] for a value that must be an image.
func pictureOf(ctx context.Context, v types.Value) (part, error) {
	p, err := partOf(ctx, v)
	if err == nil && p.kind != imagePart {
		err = errors.New("it is not an image")
	}
	return p, err
}

func makeRoom(ctx context.Context, size int) error {
	if size > maxPartBytes {
		return errPartSize
	}
	return function.Reserve(ctx, copies*size)
}

func encodeImage(ctx context.Context, v types.Value) (part, error) {
	shape := types.ImageShape{Height: int(v.Items[1].Int()), Width: int(v.Items[2].Int()), Mode: types.ImageMode(v.Items[3].Int())}
	picture := raster.Picture{ImageShape: shape, Pixels: v.Items[0].Bytes}
	if err := cmp.Or(picture.Check(), makeRoom(ctx, len(picture.Pixels))); err != nil {
		return part{}, err
	}
	var file bytes.Buffer
	if err := raster.Encoders["PNG"](new(raster.Workspace), &file, picture); err != nil {
		return part{}, err
	}
	return partOfData(file.Bytes(), "")
}

func readFile(ctx context.Context, file transfer.Reference) (part, error) {
	var data []byte
	err := file.Use(ctx, func(f *storage.Single) error {
		if err := makeRoom(ctx, int(f.Size())); err != nil {
			return err
		}
		data = make([]byte, f.Size())
		_, err := io.ReadFull(f, data)
		return err
	})
	if err != nil {
		return part{}, err
	}
	return partOfData(data, path.Base(storage.RedactPath(file.URL)))
}

// partOfData goes by what the bytes show, whatever the file is called.
func partOfData(data []byte, name string) (part, error) {
	media, err := transfer.MimeTypeOf(bytes.NewReader(data))
	if (media == "" || strings.HasPrefix(media, "text/")) && utf8.Valid(data) {
		return part{content: string(data)}, err
	}
	p := part{kind: filePart, name: cmp.Or(name, "file")}
	if strings.HasPrefix(media, "image/") {
		p.kind = imagePart
	} else if name == "" && media == "application/pdf" {
		p.name += ".pdf"
	}
	p.content = "data:" + cmp.Or(media, "application/octet-stream") + ";base64," + base64.StdEncoding.EncodeToString(data)
	return p, err
}

// isImageURL reports whether text is just the address of an image on the web.
func isImageURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && !strings.Contains(text, " ") &&
		strings.HasPrefix(mime.TypeByExtension(path.Ext(u.Path)), "image/")
}
