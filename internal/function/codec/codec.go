// Package codec declares the functions that write bytes and numbers in another form, and read them back:
// digits, base64, UTF-8 and compression.
//
// Each function that reads has a twin, named with try_, which gives NULL for malformed input. Passing the
// limit on a result's size is an error in both.
package codec

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

var doc = function.Describe

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	text, binary, integer := types.String, types.Binary, types.Int64
	return slices.Concat([]function.Scalar{
		{Name: "hex", Aliases: []string{"to_hex"}, Bind: function.Overload(digitsOfBytes(4), digitsOfInteger(16)),
			Doc: doc("hex(data)\nhex(integer)", "Hexadecimal digits. A negative integer is its 64-bit two's complement.", "hex('é')", "C3A9")},
		{Name: "bin", Aliases: []string{"to_binary"}, Bind: function.Overload(digitsOfBytes(1), digitsOfInteger(2)),
			Doc: doc("bin(data)\nbin(integer)", "Binary digits.", "bin(10)", "1010")},
		{Name: "to_base", Bind: function.Forms(function.ByRow(toBase, text, integer, integer, integer).FailsIf(true).Optional(2)...),
			Doc: doc("to_base(n, base[, length])", "The digits of n in a base from 2 to 36, with zeros before them up to a length.", "to_base(255, 16, 4)", "00FF")},
		{Name: "conv", Bind: function.Forms(function.Checked3(convert)),
			Doc: doc("conv(digits, from, to)", "An integer's digits in one base written in another.", "conv('ff', 16, 2)", "11111111")},
		{Name: "to_base64", Aliases: []string{"base64"}, Bind: function.OfBytes(function.ByRow(toBase64, text, text)),
			Doc: doc("to_base64(data)", "Base64, with padding.", "to_base64('hi'::BLOB)", "aGk=")},
		{Name: "encode", Bind: function.Forms(function.Pure1(func(s string) string { return s }).Typed(binary, text)),
			Doc: doc("encode(text)", "The UTF-8 bytes.", "encode('é')", `\xC3\xA9`)},
		{Name: "compress", Bind: bindCodec(compress, false),
			Doc: doc("compress(data, codec)", "Data compressed with 'gzip', 'zlib', 'deflate' or 'zstd'.", "left(hex(compress('hi', 'gzip')), 4)", "1F8B")},
	},
		withTry(function.Scalar{Name: "unhex", Aliases: []string{"from_hex"}, Doc: doc("unhex(text)", "The bytes that hexadecimal digits stand for.", "unhex('6869')", "hi")},
			"('6x')", decoder(fromHex, binary)),
		withTry(function.Scalar{Name: "from_base64", Doc: doc("from_base64(text)", "The bytes that base64 stands for.", "from_base64('aGk=')", "hi")},
			"('a')", decoder(base64.StdEncoding.AppendDecode, binary)),
		withTry(function.Scalar{Name: "decode", Doc: doc("decode(data)", "UTF-8 bytes as text.", `decode('\xC3\xA9'::BLOB)`, "é")},
			`('\xFF'::BLOB)`, decoder(fromUTF8, text)),
		withTry(function.Scalar{Name: "decompress", Doc: doc("decompress(data, codec)", "The bytes that were compressed.", "decompress(unhex('789CCBC80400013B00D2'), 'zlib')", "hi")},
			"('hi', 'gzip')", func(try bool) function.Binder { return bindCodec(decompress, try) }),
	)
}

// withTry declares f and its twin, whose example has arguments that are malformed.
func withTry(f function.Scalar, malformed string, bind func(try bool) function.Binder) []function.Scalar {
	f.Bind = bind(false)
	return []function.Scalar{f, {Name: "try_" + f.Name, Bind: bind(true),
		Doc: doc("try_"+f.Doc.Usage, "As "+f.Name+", but NULL for malformed input.", "try_"+f.Name+malformed, "NULL")}}
}

// finish sets the result of reading a row's first argument.
func finish(r *function.Row, value []byte, err error, try bool) error {
	switch {
	case err == nil:
		return r.SetBytes(value)
	case errors.Is(err, function.ErrValueSize):
		return err
	case try:
		return r.SetNull()
	}
	return fmt.Errorf("cannot decode %s: %w; the function's try_ form gives NULL instead", r.Value(0).Brief(), err)
}

func decoder(decode func(dst, src []byte) ([]byte, error), result types.Type) func(try bool) function.Binder {
	return func(try bool) function.Binder {
		return function.OfBytes(function.ByRow(func(r *function.Row) error {
			value, err := decode(r.Buffer(), r.Bytes(0))
			return finish(r, value, err, try)
		}, result, types.String).FailsIf(!try))
	}
}

// fromHex reads an odd number of digits as if a zero came first.
func fromHex(dst, digits []byte) ([]byte, error) {
	if len(digits)%2 == 1 {
		digits = append([]byte{'0'}, digits...)
	}
	return hex.AppendDecode(dst, digits)
}

func fromUTF8(dst, data []byte) ([]byte, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8")
	}
	return append(dst, data...), nil
}

func toBase64(r *function.Row) error {
	if base64.StdEncoding.EncodedLen(len(r.Bytes(0))) > function.MaxValueBytes {
		return function.ErrValueSize
	}
	return r.SetBytes(base64.StdEncoding.AppendEncode(r.Buffer(), r.Bytes(0)))
}

func digitsOfBytes(bitsPerDigit int) function.Binder {
	return function.OfBytes(function.ByRow(func(r *function.Row) error {
		if len(r.Bytes(0))*8/bitsPerDigit > function.MaxValueBytes {
			return function.ErrValueSize
		}
		dst := r.Buffer()
		for _, b := range r.Bytes(0) {
			for shift := 8 - bitsPerDigit; shift >= 0; shift -= bitsPerDigit {
				dst = append(dst, "0123456789ABCDEF"[b>>shift&(1<<bitsPerDigit-1)])
			}
		}
		return r.SetBytes(dst)
	}, types.String, types.String))
}

func digitsOfInteger(base int) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		t := types.Int64
		if len(args) == 1 && args[0].Type.Kind == types.KindUint64 {
			t = types.Uint64
		}
		return function.Forms(function.Pure1(func(n uint64) string {
			return strings.ToUpper(strconv.FormatUint(n, base))
		}).Typed(types.String, t))(args)
	}
}

func checkBase(base int64) error {
	if base < 2 || base > 36 {
		return fmt.Errorf("a base must be from 2 to 36, not %d", base)
	}
	return nil
}

func toBase(r *function.Row) error {
	const maxLength = 64
	n, base, length := r.Int(0), r.Int(1), r.IntOr(2, 0)
	if n < 0 || length < 0 || length > maxLength {
		return fmt.Errorf("the number must not be negative, and the length must be from 0 to %d", maxLength)
	}
	if err := checkBase(base); err != nil {
		return err
	}
	return r.SetBytes(fmt.Appendf(r.Buffer(), "%0*s", length, strings.ToUpper(strconv.FormatInt(n, int(base)))))
}

func convert(digits string, from, to int64) (string, error) {
	if err := errors.Join(checkBase(from), checkBase(to)); err != nil {
		return "", err
	}
	magnitude := strings.TrimPrefix(digits, "-")
	n, err := strconv.ParseUint(magnitude, int(from), 64)
	if err != nil {
		return "", fmt.Errorf("%s is no integer of 64 bits in base %d", function.Brief(digits), from)
	}
	return digits[:len(digits)-len(magnitude)] + strings.ToUpper(strconv.FormatUint(n, int(to))), nil
}
