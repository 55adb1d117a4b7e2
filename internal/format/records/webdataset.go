package records

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// sampledRows is how many of a shard's first samples decide its columns, unless the option fields does.
const sampledRows = 5

// WebDataset returns the format of tar files in which neighbours that differ only in their extensions are one row.
func WebDataset() format.Format {
	fields := format.Option{Name: "fields", Type: types.List(types.String), Doc: "the extensions of all members; by default those of the first samples"}
	return format.Format{Name: "webdataset", Extensions: []string{".tar"}, Compressible: true, ReadOptions: []format.Option{fields}, Open: openShard}
}

func openShard(ctx context.Context, env *format.Env, file storage.File, options format.Options) (format.Table, error) {
	t := &table{client: env.Storage, file: file, schema: types.Schema{{Name: "__key__", Type: types.String}, {Name: "__url__", Type: types.String}}}
	fields, refers := options.Strings("fields"), false
	if fields == nil {
		samples, last := 0, ""
		t.decode = func(in *input, _ func([]types.Value) error) error {
			refers = options.Has(format.AsDaft) && in.offset != nil
			return eachMember(in, func(key, field string, _ int64, _ io.Reader) error {
				if key != last {
					if samples, last = samples+1, key; samples > sampledRows {
						return errEnough
					}
				}
				if !slices.Contains(fields, field) {
					fields = append(fields, field)
				}
				return nil
			})
		}
		if err := t.run(format.Request{Context: ctx}, nil, nil); err != nil && !errors.Is(err, errEnough) {
			return nil, fmt.Errorf("%s: %w", file.Path, err)
		}
	}
	for _, field := range fields {
		t.schema = append(t.schema, types.Field{Name: field, Type: memberType(field, refers)})
	}
	profile := types.NullValue(types.String)
	if options.Has(format.FileProfile) {
		profile = options[format.FileProfile]
	}
	t.decode = func(in *input, emit func([]types.Value) error) error { return t.decodeShard(in, profile, emit) }
	return t, nil
}

// mediaExtensions are those by which Daft tells what a member holds.
var mediaExtensions = map[types.MediaType]string{
	types.ImageMedia: "apng avif bmp gif heic heif jfif jp2 jpeg jpg jxl png tif tiff webp",
	types.AudioMedia: "aac aiff au caf flac m4a mp3 ogg opus wav wma",
	types.VideoMedia: "avi m4v mkv mov mp4 mpeg mpg ogv webm wmv",
}

// memberType returns the type of a column. What is not decoded is bytes, or if refers is set a part of the shard.
func memberType(field string, refers bool) types.Type {
	extension := field[strings.LastIndexByte(field, '.')+1:]
	switch extension {
	case "txt", "text", "transcript", "json", "jsn":
		return types.String
	case "cls", "cls2", "id", "index", "inx":
		return types.Int64
	}
	if !refers {
		return types.Binary
	}
	for media, extensions := range mediaExtensions {
		if slices.Contains(strings.Fields(extensions), extension) {
			return types.File(media)
		}
	}
	return types.File(types.UnknownMedia)
}

// eachMember visits the files of an archive that are named key.field, and are not notes such as __meta__/x.
func eachMember(in *input, visit func(key, field string, size int64, content io.Reader) error) error {
	for archive := tar.NewReader(in); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		directory, name := path.Split(header.Name)
		stem, field, _ := strings.Cut(name, ".")
		top, _, _ := strings.Cut(header.Name, "/")
		if header.Typeflag != tar.TypeReg || stem == "" || field == "" || strings.HasPrefix(top, "__") && strings.HasSuffix(top, "__") {
			continue
		}
		if err := visit(directory+stem, strings.ToLower(field), header.Size, archive); err != nil {
			return err
		}
	}
}

func (t *table) decodeShard(in *input, profile types.Value, emit func([]types.Value) error) error {
	var row []types.Value
	var last string
	err := eachMember(in, func(key, field string, size int64, from io.Reader) error {
		if key != last {
			if row != nil {
				if err := emit(row); err != nil {
					return err
				}
			}
			row, last = nulls(t.schema), key
			row[0], row[1] = text(key), text(t.file.Path)
		}
		i := slices.IndexFunc(t.schema, func(f types.Field) bool { return f.Name == field })
		if i < 0 {
			return fmt.Errorf("%s.%s has an extension that the first samples lack: list them all in the option fields", key, field)
		} else if !row[i].Null {
			return fmt.Errorf("%s.%s is in the archive twice", key, field)
		}
		if typ := t.schema[i].Type; typ.Is(types.FileName) {
			row[i] = types.Value{Type: typ, Items: []types.Value{row[1], profile, types.IntValue(types.Int64, in.offset()), types.IntValue(types.Int64, size)}}
			return nil
		}
		content, err := in.take(from, size)
		if err != nil {
			return err
		}
		if row[i], err = memberValue(t.schema[i].Type, content); err != nil {
			return fmt.Errorf("%s.%s %w", key, field, err)
		}
		return nil
	})
	if err == nil && row != nil {
		err = emit(row)
	}
	return err
}

func memberValue(t types.Type, content []byte) (types.Value, error) {
	if t.Kind == types.KindInt64 {
		n, err := strconv.ParseInt(strings.TrimSpace(string(content)), 10, 64)
		if err != nil {
			err = errors.New("is not a whole number")
		}
		return types.IntValue(t, n), err
	}
	if t.Kind == types.KindString && !utf8.Valid(content) {
		return types.Value{}, errors.New("is not UTF-8")
	}
	return types.Value{Type: t, Bytes: content}, nil
}
