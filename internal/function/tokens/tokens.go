// Package tokens declares the functions that turn text into a language model's tokens and back, as tiktoken does.
//
// A pattern cuts text into pieces, and each piece's bytes are merged in pairs by the ranks of a vocabulary. OpenAI's
// vocabularies are in the binary, and are parsed on first use. Any other is a file, which is read where the query runs.
package tokens

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/storage"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// The bounds on a vocabulary's file. OpenAI's largest has 4 MB.
const maxFileBytes, fileTimeout = 64 << 20, 5 * time.Minute

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	return []function.Scalar{
		{Name: "tokenize_encode", Bind: bindEncode, Doc: function.Describe("tokenize_encode(text, vocabulary, option := value, ...)",
			"The tokens of a text, as a list of UINTEGER.", "tokenize_encode('hello world', 'r50k_base')", "[31373, 995]")},
		{Name: "tokenize_decode", Bind: bindDecode, Doc: function.Describe("tokenize_decode(tokens, vocabulary, option := value, ...)",
			"The text of a list of tokens.", "tokenize_decode([31373, 995], 'r50k_base')", "hello world")},
	}
}

func bindEncode(args []function.Arg) (function.Bound, error) {
	if len(args) < 2 || !function.Match(args[:1], types.String) {
		return function.Bound{}, function.Mismatch("VARCHAR, vocabulary, options")
	}
	o := function.ReadOptions(args[2:], "pattern", "special_tokens", "profile", "use_special_tokens")
	_, named := o.Text("special_tokens")
	special := o.Choice("use_special_tokens", fmt.Sprint(named), fmt.Sprint(!named)) == "true"
	return bind(args, o, types.String, types.List(types.Uint32), func(ctx context.Context, v *vocabulary) rowFunc {
		e := &encoder{vocabulary: v, ctx: ctx, special: special}
		return func(result, texts *vector.Vector, row int) error {
			tokens, err := e.encode(function.TextAt(texts, row))
			elements := result.Children[0]
			at := elements.Grow(len(tokens))
			copy(vector.Values[uint32](elements)[at:], tokens)
			vector.Values[vector.Span](result)[row] = vector.Span{Start: uint32(at), Len: uint32(len(tokens))}
			return errors.Join(err, function.CheckSize(4*len(tokens), 4*elements.Len))
		}
	})
}

func bindDecode(args []function.Arg) (function.Bound, error) {
	if len(args) < 2 || !isTokens(args[0].Type) {
		return function.Bound{}, function.Mismatch("a list of integers, vocabulary, options")
	}
	o := function.ReadOptions(args[2:], "pattern", "special_tokens", "profile")
	return bind(args, o, types.List(types.Int64), types.String, func(_ context.Context, v *vocabulary) rowFunc {
		var text []byte
		return func(result, lists *vector.Vector, row int) (err error) {
			span, elements := vector.Values[vector.Span](lists)[function.Element(lists, row)], lists.Children[0]
			for i := range int(span.Len) {
				if elements.IsNull(int(span.Start) + i) {
					return errors.New("a token is NULL")
				}
			}
			text, err = v.decode(text[:0], vector.Values[int64](elements)[span.Start:][:span.Len])
			result.SetBytes(row, text)
			return err
		}
	})
}

func isTokens(t types.Type) bool {
	if t.Kind == types.KindList || t.Kind == types.KindFixedList {
		return t.Elem().IsInteger() || t.Elem().Kind == types.KindNull
	}
	return t.Kind == types.KindNull
}

// rowFunc sets a row of the result from that of the first argument, which is not NULL.
type rowFunc func(result, arg *vector.Vector, row int) error

func bind(args []function.Arg, o *function.Options, from, to types.Type, prepare func(context.Context, *vocabulary) rowFunc) (function.Bound, error) {
	name, isText := args[1].Text()
	if args[1].IsNull() {
		return function.Always(types.NullValue(to), args), nil
	} else if !isText {
		return function.Bound{}, function.Mismatch(from.String() + ", a literal, options")
	}
	load := loader(name, o)
	return function.Bound{
		Args: slices.Concat([]types.Type{from}, function.Types(args[1:])), Result: to,
		Properties: function.Properties{CanFail: true, Expensive: true, Waits: builtIn[name] == nil},
		NewKernel: func(ctx context.Context) function.Kernel {
			var each rowFunc
			return func(result *vector.Vector, args []*vector.Vector) error {
				if each == nil {
					v, err := load(ctx)
					if err != nil {
						return fmt.Errorf("the vocabulary %s: %w", storage.RedactPath(name), err)
					}
					each = prepare(ctx, v)
				}
				for row := range result.Len {
					if args[0].IsNull(row) {
						result.SetNull(row)
					} else if err := each(result, args[0], row); err != nil {
						return err
					}
				}
				return nil
			}
		},
	}, o.Err
}

// loader checks the options that go with a vocabulary's name, and returns how to get it.
func loader(name string, o *function.Options) func(context.Context) (*vocabulary, error) {
	source, hasPattern := o.Text("pattern")
	_, hasSpecials := o.Text("special_tokens")
	if load := builtIn[name]; load != nil {
		if hasPattern || hasSpecials {
			o.Failf("%s has its own pattern and special tokens", name)
		}
		return func(context.Context) (*vocabulary, error) { return load() }
	}
	if !hasPattern {
		o.Failf("the vocabulary must be one of %s, or a file with the option pattern", strings.Join(slices.Sorted(maps.Keys(builtIn)), ", "))
	}
	pattern, err := regexp2.Compile(source)
	if err != nil {
		o.Failf("option pattern: %w", err)
	} else {
		pattern.MatchTimeout = patternTimeout
	}
	o.Choice("special_tokens", "llama3")
	profile := o.Int("profile", 0, 0, math.MaxInt32)
	return func(ctx context.Context) (*vocabulary, error) {
		data, err := download(ctx, name, profile)
		if err != nil {
			return nil, err
		}
		v, err := parse(data, pattern)
		if err == nil && hasSpecials {
			v.addSpecials(llama3(len(v.ranks)))
		}
		return v, err
	}
}

func download(ctx context.Context, path string, profile int) ([]byte, error) {
	client, err := storage.ClientOf(ctx)
	if err == nil {
		client, err = client.As(profile)
	}
	if err != nil {
		return nil, err
	}
	return client.Download(ctx, path, storage.Transfer{Timeout: fileTimeout, MaxBytes: maxFileBytes, Reserve: func(int) error { return nil }})
}
