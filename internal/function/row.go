package function

import (
	"context"
	"fmt"
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Limits on what one call makes. Like running out of memory, passing them is not what
// [Properties.CanFail] speaks of, except where a small argument can ask for any size.
const (
	MaxValueBytes = 256 << 20
	maxBatchBytes = 2 << 30
)

// ErrValueSize is the error for a result of more than [MaxValueBytes].
var ErrValueSize = fmt.Errorf("the result would be longer than the limit of %d MiB", MaxValueBytes>>20)

var errBatchSize = fmt.Errorf("the results for one batch of rows would pass the limit of %d GiB", maxBatchBytes>>30)

// Row is one call of a function: its arguments, and the place for its result. It suits functions whose
// results vary in size or may be NULL, and holds them to the limits.
type Row struct {
	Context context.Context // the query's, for work that may take long

	args                   []*vector.Vector
	result                 *vector.Vector
	index                  int
	buffer                 []byte
	valueBytes, batchBytes int
}

// RowFunc sets the result of a row. A list starts out empty.
type RowFunc func(r *Row) error

// ByRow returns a strict call of f, declared not to fail.
func ByRow(f RowFunc, result types.Type, args ...types.Type) Bound {
	return Strict(f.kernel, result, args...)
}

func (f RowFunc) kernel(ctx context.Context) Kernel {
	r := &Row{Context: ctx}
	return func(result *vector.Vector, args []*vector.Vector) error {
		r.args, r.result, r.batchBytes = args, result, 0
		if result.Type.Layout() == types.LayoutSpan {
			clear(vector.Values[vector.Span](result))
		}
		for r.index = range result.Len {
			r.valueBytes = 0
			if err := f(r); err != nil {
				return err
			}
		}
		return nil
	}
}

// Count returns the number of arguments.
func (r *Row) Count() int { return len(r.args) }

// IsNull reports whether an argument is NULL.
func (r *Row) IsNull(arg int) bool { return r.args[arg].IsNull(r.index) }

// Text returns a text or binary argument, which is borrowed.
func (r *Row) Text(arg int) string { return TextAt(r.args[arg], r.index) }

// Bytes is [Row.Text] for code that takes bytes, and does not change them.
func (r *Row) Bytes(arg int) []byte { return r.args[arg].Bytes(Element(r.args[arg], r.index)) }

// Int returns a BIGINT argument.
func (r *Row) Int(arg int) int64 {
	return vector.Values[int64](r.args[arg])[Element(r.args[arg], r.index)]
}

// IntOr returns a BIGINT argument, or fallback if the call has none in that place.
func (r *Row) IntOr(arg int, fallback int64) int64 {
	if arg >= len(r.args) {
		return fallback
	}
	return r.Int(arg)
}

// Float returns a DOUBLE argument.
func (r *Row) Float(arg int) float64 {
	return vector.Values[float64](r.args[arg])[Element(r.args[arg], r.index)]
}

// Value returns a copy of an argument of any type.
func (r *Row) Value(arg int) types.Value { return r.args[arg].Value(r.index) }

// Buffer returns empty scratch space in which to build a result for [Row.SetBytes].
func (r *Row) Buffer() []byte { return r.buffer[:0] }

// Reuse keeps memory that grew out of [Row.Buffer] as the next one.
func (r *Row) Reuse(buffer []byte) { r.buffer = buffer }

// Set sets a result of a fixed width. T is its layout's element. The error is always nil.
func Set[T any](r *Row, value T) error {
	vector.Values[T](r.result)[r.index] = value
	return nil
}

// SetNull makes the result NULL. The error is always nil.
func (r *Row) SetNull() error {
	r.result.SetNull(r.index)
	return nil
}

// SetBytes sets a text or binary result, and keeps the memory of value as the next [Row.Buffer].
func (r *Row) SetBytes(value []byte) error {
	r.buffer = value
	return r.setView(r.result, r.index, value)
}

// SetText sets a text or binary result to a copy of value.
func (r *Row) SetText(value string) error { return r.setView(r.result, r.index, bytesOf(value)) }

// SetValue sets a result of any type.
func (r *Row) SetValue(value types.Value) error {
	r.result.SetValue(r.index, value)
	return r.spend(r.result.RowSize(r.index))
}

// AddText adds an element to a result that is a list of text.
func (r *Row) AddText(value string) error {
	elements, at := r.addElement()
	if err := r.spend(types.LayoutView.Width()); err != nil {
		return err
	}
	return r.setView(elements, at, bytesOf(value))
}

// AddValue adds an element, which may be NULL, to a result that is a list.
func (r *Row) AddValue(value types.Value) error {
	elements, at := r.addElement()
	elements.SetValue(at, value)
	return r.spend(elements.RowSize(at))
}

func (r *Row) addElement() (elements *vector.Vector, at int) {
	elements, span := r.result.Children[0], &vector.Values[vector.Span](r.result)[r.index]
	at = elements.Grow(1)
	*span = vector.Span{Start: uint32(at) - span.Len, Len: span.Len + 1}
	return elements, at
}

func (r *Row) setView(v *vector.Vector, at int, value []byte) error {
	err := r.spend(len(value))
	if err == nil {
		v.SetBytes(at, value)
	}
	return err
}

func (r *Row) spend(size int) error {
	r.valueBytes, r.batchBytes = r.valueBytes+size, r.batchBytes+size
	return CheckSize(r.valueBytes, r.batchBytes)
}

// CheckSize returns an error if one value, or the results for a batch with it, would have too many bytes.
func CheckSize(valueBytes, batchBytes int) error {
	switch {
	case valueBytes > MaxValueBytes:
		return ErrValueSize
	case batchBytes > maxBatchBytes:
		return errBatchSize
	}
	return nil
}

func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Optional returns a form for each number of b's arguments from the required ones to all.
func (b Bound) Optional(required int) []Bound {
	var forms []Bound
	for count := required; count <= len(b.Args); count++ {
		forms = append(forms, b.Typed(b.Result, b.Args[:count]...))
	}
	return forms
}

// AsVolatile returns b, declared volatile.
func (b Bound) AsVolatile() Bound {
	b.Volatile = true
	return b
}

// OfBytes returns a Binder for forms whose first argument is text, which also takes a BLOB there.
func OfBytes(forms ...Bound) Binder {
	bind := Forms(forms...)
	return Overload(bind, func(args []Arg) (Bound, error) {
		binary := make([]Bound, len(forms))
		for i, form := range forms {
			binary[i] = form.Typed(form.Result, append([]types.Type{types.Binary}, form.Args[1:]...)...)
		}
		return Forms(binary...)(args)
	})
}

// Brief quotes text for an error message, cut to a length that suits one.
func Brief(text string) string {
	return types.Value{Type: types.String, Bytes: bytesOf(text)}.Brief()
}
