package text

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// tester is a compiled pattern of any language.
type tester struct {
	newTest func() func(s string) bool           // for one goroutine
	testAll func(out []bool, arg *vector.Vector) // optional: a faster way through a flat vector
}

// compiler compiles a pattern under an option, such as an escape character.
type compiler func(pattern, option string) (tester, error)

// bindPattern binds a test of (text, pattern[, option]). A literal pattern is compiled once, here.
func bindPattern(args []function.Arg, defaultOption string, compile compiler) (function.Bound, error) {
	text := types.String
	call := function.Strict(compile.rowKernel(defaultOption), types.Bool, text, text).FailsIf(true)
	bound, err := function.Forms(call, call.Typed(types.Bool, text, text, text))(args)
	if err != nil {
		return bound, err
	}
	pattern, patternKnown := args[1].Text()
	option, optionKnown := defaultOption, true
	if len(args) == 3 {
		option, optionKnown = args[2].Text()
	}
	if !patternKnown || !optionKnown {
		return bound, nil
	}
	t, err := compile(pattern, option)
	bound.NewKernel, bound.CanFail = t.newKernel, false
	return bound, err
}

func (t tester) newKernel(context.Context) function.Kernel {
	test := t.newTest()
	return func(result *vector.Vector, args []*vector.Vector) error {
		out := vector.Values[bool](result)
		if t.testAll != nil && args[0].Form == vector.Flat {
			t.testAll(out, args[0])
			return nil
		}
		for i := range out {
			out[i] = test(function.TextAt(args[0], i))
		}
		return nil
	}
}

// rowKernel compiles again whenever a row's pattern is not that of the row before.
func (compile compiler) rowKernel(defaultOption string) func(context.Context) function.Kernel {
	return func(context.Context) function.Kernel {
		var compiled [2]string
		var test func(string) bool
		return func(result *vector.Vector, args []*vector.Vector) error {
			return function.Fill(result, func(i int) (bool, error) {
				r := row{args, i}
				wanted := [2]string{r.text(1), defaultOption}
				if len(args) == 3 {
					wanted[1] = r.text(2)
				}
				if test == nil || wanted != compiled {
					wanted = [2]string{strings.Clone(wanted[0]), strings.Clone(wanted[1])}
					t, err := compile(wanted[0], wanted[1])
					if err != nil {
						return false, err
					}
					compiled, test = wanted, t.newTest()
				}
				return test(r.text(0)), nil
			})
		}
	}
}

// bindRegexp binds a search for an RE2 expression anywhere in the text.
func bindRegexp(args []function.Arg) (function.Bound, error) {
	return bindPattern(args, "", func(pattern, flags string) (tester, error) {
		if strings.Trim(flags, "ims") != "" {
			return tester{}, fmt.Errorf("unknown regular expression flags %.20q; use i, m or s", flags)
		}
		if flags != "" {
			pattern = "(?" + flags + ")" + pattern
		}
		re, err := regexp.Compile(pattern)
		return tester{newTest: func() func(string) bool { return re.MatchString }}, err
	})
}
