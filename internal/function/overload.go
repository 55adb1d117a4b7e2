package function

import (
	"errors"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// Binder is the type of [Scalar.Bind].
type Binder = func(args []Arg) (Bound, error)

// mismatch says that a Binder has no form for the arguments' types, so that another may be tried.
type mismatch struct{ forms []string }

func (m *mismatch) Error() string {
	return "the arguments must be (" + strings.Join(m.forms, ") or (") + ")"
}

// Mismatch returns the error for arguments of the wrong number or types. Each form describes a list of
// arguments that would do.
func Mismatch(forms ...string) error { return &mismatch{forms} }

// IsMismatch reports whether err came from [Mismatch].
func IsMismatch(err error) bool {
	_, ok := errors.AsType[*mismatch](err)
	return ok
}

func typeList(list []types.Type) string {
	names := make([]string, len(list))
	for i, t := range list {
		names[i] = t.String()
	}
	return strings.Join(names, ", ")
}

// Types returns the types of args.
func Types(args []Arg) []types.Type {
	list := make([]types.Type, len(args))
	for i, arg := range args {
		list[i] = arg.Type
	}
	return list
}

// Overload returns a Binder that tries each of binders in turn, until one gives anything but a [Mismatch].
func Overload(binders ...Binder) Binder {
	return func(args []Arg) (Bound, error) {
		var forms []string
		for _, bind := range binders {
			bound, err := bind(args)
			m, ok := errors.AsType[*mismatch](err)
			if !ok {
				return bound, err
			}
			forms = append(forms, m.forms...)
		}
		return Bound{}, Mismatch(forms...)
	}
}

// Merge joins the declarations of several families. Those that share a name become one [Overload].
func Merge(families ...[]Scalar) []Scalar {
	all := slices.Concat(families...)
	merged, places := all[:0], make(map[string]int, len(all))
	for _, f := range all {
		if at, ok := places[f.Name]; ok {
			merged[at] = Scalar{Name: f.Name, Aliases: slices.Concat(merged[at].Aliases, f.Aliases), Doc: merged[at].Doc, Bind: Overload(merged[at].Bind, f.Bind)}
			continue
		}
		places[f.Name], merged = len(merged), append(merged, f)
	}
	return merged
}

// Forms returns a Binder that picks the first of forms whose Args the arguments [Match].
func Forms(forms ...Bound) Binder {
	return func(args []Arg) (Bound, error) {
		for _, form := range forms {
			if Match(args, form.Args...) {
				return form, nil
			}
		}
		wanted := make([]string, len(forms))
		for i, form := range forms {
			wanted[i] = typeList(form.Args)
		}
		return Bound{}, Mismatch(wanted...)
	}
}

// Match reports whether args may be cast to the wanted types without being asked to: a bare NULL to
// anything, any integer to BIGINT, any number to DOUBLE, and other values within their kind.
func Match(args []Arg, wanted ...types.Type) bool {
	return slices.EqualFunc(args, wanted, func(arg Arg, want types.Type) bool {
		have := arg.Type
		return have.Kind == want.Kind || have.Kind == types.KindNull ||
			want.Kind == types.KindInt64 && have.IsInteger() || want.Kind == types.KindFloat64 && have.IsNumeric()
	})
}

// IsNull reports whether the argument is known to be NULL in every row.
func (a Arg) IsNull() bool {
	return a.Type.Kind == types.KindNull || a.Constant != nil && a.Constant.Null
}

// Text returns the argument's value, if it is a text literal.
func (a Arg) Text() (string, bool) {
	if a.Constant == nil || a.Constant.Null || a.Type.Kind != types.KindString {
		return "", false
	}
	return string(a.Constant.Bytes), true
}

// Always returns a call that gives the same value whatever args hold.
func Always(value types.Value, args []Arg) Bound {
	return Bound{Args: Types(args), Result: value.Type, NewKernel: Stateless(func(result *vector.Vector, _ []*vector.Vector) error {
		for row := range result.Len {
			result.SetValue(row, value)
		}
		return nil
	})}
}
