package function

import (
	"context"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Compiler describes a function with settings: text arguments, such as a pattern, that must be compiled
// before use. Literals are compiled once, when the call is bound, and a mistake in them is reported then.
type Compiler struct {
	Settings []int  // the places of those arguments
	Default  string // stands for a setting that the call leaves out
	// Compile returns the function for some settings, which it may keep. Goroutines share that function.
	Compile func(settings []string) (RowFunc, error)
	CanFail bool // even once compiled
}

// maxCachedSettings bounds the bytes of settings whose compiled forms one kernel keeps. A column of
// patterns usually repeats a few.
const maxCachedSettings = 16 << 10

// Forms returns a Binder of strict calls, whose arguments after the required ones are optional.
func (c Compiler) Forms(result types.Type, required int, wanted ...types.Type) Binder {
	return func(args []Arg) (Bound, error) {
		bound, err := Forms(Strict(c.newKernel, result, wanted...).FailsIf(true).Optional(required)...)(args)
		if err != nil {
			return bound, err
		}
		settings, known := c.Literals(args)
		if !known {
			return bound, nil
		}
		f, err := c.Compile(settings)
		return ByRow(f, result, bound.Args...).FailsIf(c.CanFail), err
	}
}

// Literals returns the settings of a call, if they are all literals.
func (c Compiler) Literals(args []Arg) (settings []string, known bool) {
	for _, place := range c.Settings {
		setting, known := c.Default, true
		if place < len(args) {
			setting, known = args[place].Text()
		}
		if !known {
			return nil, false
		}
		settings = append(settings, setting)
	}
	return settings, true
}

func (c Compiler) setting(r *Row, place int) string {
	if place < r.Count() {
		return r.Text(place)
	}
	return c.Default
}

// newKernel compiles the settings that each row brings.
func (c Compiler) newKernel(ctx context.Context) Kernel {
	var key []byte
	cache, cached := map[string]RowFunc{}, 0
	return RowFunc(func(r *Row) error {
		key = key[:0]
		for _, place := range c.Settings {
			setting := c.setting(r, place)
			key = append(append(strconv.AppendInt(key, int64(len(setting)), 10), ':'), setting...)
		}
		if f := cache[string(key)]; f != nil {
			return f(r)
		}
		settings := make([]string, len(c.Settings))
		for i, place := range c.Settings {
			settings[i] = strings.Clone(c.setting(r, place))
		}
		f, err := c.Compile(settings)
		if err != nil {
			return err
		}
		if cached += len(key); cached > maxCachedSettings {
			clear(cache)
			cached = len(key)
		}
		cache[string(key)] = f
		return f(r)
	}).kernel(ctx)
}
