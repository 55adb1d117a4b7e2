package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Reference is a value of [types.File].
type Reference struct {
	URL            string
	Profile        string // a [storage.Client.Token]
	Position, Size *int64 // of a part of the file
}

// ReferenceAt returns a copy of a row of references, or of paths.
func ReferenceAt(v *vector.Vector, row int) Reference { return ReferenceOf(v.Value(row)) }

// ReferenceOf returns the reference that a value is, or the one to a path.
func ReferenceOf(value types.Value) Reference {
	if value.Null || value.Type.Kind == types.KindString {
		return Reference{URL: string(value.Bytes)}
	}
	number := func(v types.Value) *int64 {
		if v.Null {
			return nil
		}
		return new(v.Int())
	}
	fields := value.Items
	return Reference{string(fields[0].Bytes), string(fields[1].Bytes), number(fields[2]), number(fields[3])}
}

// Open opens the file, or its part, with the client that the context has.
func (r Reference) Open(ctx context.Context) (*storage.Single, error) {
	client, err := storage.ClientOf(ctx)
	if err == nil {
		client, err = client.AsToken(r.Profile)
	}
	if err != nil {
		return nil, Fatal{err}
	}
	file, err := client.OpenOne(ctx, r.URL)
	if err != nil {
		return nil, err
	}
	from := *cmp.Or(r.Position, new(int64))
	size := *cmp.Or(r.Size, new(file.Size()-from))
	if from < 0 || size < 0 || size > file.Size()-from {
		return nil, errors.Join(fmt.Errorf("a part of %d bytes at %d does not lie within the file's %d", size, from, file.Size()), file.Close())
	}
	file.SectionReader = io.NewSectionReader(file.SectionReader, from, size)
	return file, nil
}

// Use opens the file for the time of a call.
func (r Reference) Use(ctx context.Context, use func(*storage.Single) error) error {
	file, err := r.Open(ctx)
	if err != nil {
		return err
	}
	return errors.Join(use(file), file.Close())
}

// FileArg returns the type as which a call takes its first argument, if that is a reference or a path.
func FileArg(args []function.Arg) (types.Type, bool) {
	if len(args) == 0 {
		return types.Null, false
	}
	if _, isFile := args[0].Type.MediaType(); isFile {
		return args[0].Type, true
	}
	return types.String, function.Match(args[:1], types.String)
}

// Bind returns the binder of a function of one file, with no options but on_error and rejects.
func Bind(name string, result types.Type, concurrency int, of func(context.Context, Reference) (types.Value, error)) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		file, ok := FileArg(args)
		if !ok {
			return function.Bound{}, function.Mismatch("a file or its path, options")
		}
		return Reaching{
			Name: name, Args: []types.Type{file}, Result: result, Concurrency: concurrency,
			Row: func(ctx context.Context, result *vector.Vector, args []*vector.Vector, row int) error {
				value, err := of(ctx, ReferenceAt(args[0], row))
				if err == nil {
					result.SetValue(row, value)
				}
				return err
			},
		}.Bind(args, function.ReadOptions(args[1:], "on_error", "rejects"))
	}
}

func references() []function.Scalar {
	doc := function.Describe
	all := []function.Scalar{
		{Name: "file", Bind: refer("file", types.UnknownMedia), Doc: doc("file(url)",
			"A reference to a file, which is not read until a function asks.", "file_path(file('s3://talks/a.mp3'))", "s3://talks/a.mp3")},
		{Name: "file_path", Bind: bindPath, Doc: doc("file_path(file)", "The path or URL that a reference has.", "file_path(file('a.txt'))", "a.txt")},
		{Name: "file_size", Bind: Bind("file_size", types.Int64, DefaultConnections, size), Doc: doc("file_size(file, option := value, ...)",
			"How many bytes a file has.", "file_size('gs://talks/a.mp3', on_error := 'null')", "NULL")},
		{Name: "file_exists", Bind: Bind("file_exists", types.Bool, DefaultConnections, exists), Doc: doc("file_exists(file, option := value, ...)",
			"Whether there is such a file. A store that does not answer, or refuses to, is an error.", "file_exists('no such file')", "false")},
		{Name: "guess_mime_type", Bind: function.OfBytes(function.ByRow(guess, types.String, types.String)), Doc: doc("guess_mime_type(data)",
			"The media type that the first bytes show, or NULL.", "guess_mime_type('%PDF-1.7')", "application/pdf")},
	}
	for _, media := range []types.MediaType{types.ImageMedia, types.AudioMedia, types.VideoMedia} {
		name := string(media) + "_file"
		all = append(all, function.Scalar{Name: name, Bind: refer(name, media), Doc: doc(name+"(url, verify := false)",
			"A reference to a file of "+string(media)+" data. With `verify`, its first bytes must show that it is one.", "file_path("+name+"('a'))", "a")})
	}
	return all
}

// refer binds a function that makes a reference of a path, or of another reference.
func refer(name string, media types.MediaType) function.Binder {
	result := types.File(media)
	return func(args []function.Arg) (function.Bound, error) {
		from, ok := FileArg(args)
		if !ok {
			return function.Bound{}, function.Mismatch("a file or its path, options")
		}
		options := function.ReadOptions(args[1:], "verify", "on_error", "rejects", "profile", "s3_profile")
		profiles, verify := readProfiles(options), options.Choice("verify", "false", "true") == "true" && media != types.UnknownMedia
		bound, err := Reaching{
			Name: name, Args: []types.Type{from}, Result: result, Concurrency: DefaultConnections,
			Row: func(ctx context.Context, out *vector.Vector, args []*vector.Vector, row int) error {
				value := args[0].Value(row)
				if value.Type.Kind == types.KindString {
					value = types.Value{Items: []types.Value{value, profiles.token(ctx, string(value.Bytes)), types.NullValue(types.Int64), types.NullValue(types.Int64)}}
				}
				value.Type = result
				if out.SetValue(row, value); !verify {
					return nil
				}
				return ReferenceOf(value).Use(ctx, func(file *storage.Single) error { return check(file, media) })
			},
		}.Bind(args, options)
		if !verify { // a token is the session's, so it must not be worked out beforehand
			bound.Properties, bound.Concurrency, bound.Batching = function.Properties{Volatile: profiles.s3+profiles.others > 0}, 0, function.Batching{}
		}
		return bound, err
	}
}

func (p profiles) token(ctx context.Context, path string) types.Value {
	client, err := storage.ClientOf(ctx)
	if err != nil || p.of(path) == 0 {
		return types.NullValue(types.String)
	}
	return types.StringValue(client.Token(p.of(path)))
}

func check(file *storage.Single, media types.MediaType) error {
	found, err := MimeTypeOf(file)
	if err == nil && !strings.HasPrefix(found, string(media)+"/") {
		return fmt.Errorf("its contents are not %s data, but %s", media, cmp.Or(found, "of an unknown type"))
	}
	return err
}

func bindPath(args []function.Arg) (function.Bound, error) {
	file, ok := FileArg(args)
	if !ok || len(args) != 1 {
		return function.Bound{}, function.Mismatch("a file")
	}
	return function.ByRow(func(r *function.Row) error { return r.SetText(ReferenceOf(r.Value(0)).URL) }, types.String, file), nil
}

func size(ctx context.Context, r Reference) (value types.Value, err error) {
	err = r.Use(ctx, func(file *storage.Single) error {
		value = types.IntValue(types.Int64, file.Size())
		return nil
	})
	return value, err
}

func exists(ctx context.Context, r Reference) (types.Value, error) {
	_, err := size(ctx, Reference{URL: r.URL, Profile: r.Profile})
	if errors.Is(err, fs.ErrNotExist) {
		return types.BoolValue(false), nil
	}
	return types.BoolValue(true), err
}
