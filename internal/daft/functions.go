package daft

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

type (
	term    = unbound.Expr
	operand = *unbound.Operand

	// meaning writes a call of one of Daft's functions in the registry's terms, once the types of its arguments
	// are known. It may use an argument several times, which is still computed once.
	meaning func(c *site, args []operand) term
	// family has meanings by Daft's names.
	family map[string]meaning
)

// meanings is the table of all of Daft's functions.
var meanings func() family

// Meanings call one another through the table, so it cannot be a plain initialiser.
func init() { meanings = sync.OnceValue(allMeanings) }

func allMeanings() family {
	all := family{}
	for _, f := range slices.Concat(
		textFunctions(), imageFunctions(), documentFunctions(), calendarFunctions(), clockFunctions(), partitionFunctions(), fileFunctions(),
		modelFunctions(),
		operatorFunctions(), castFunctions(), valueFunctions(), numberFunctions(), listFunctions(), aggregateFunctions(), windowFunctions(),
	) {
		maps.Copy(all, f)
	}
	return all
}

// each gives a meaning to each of the names, which are separated by spaces.
func each(names string, of func(name string) meaning) family {
	f := family{}
	for name := range strings.FieldsSeq(names) {
		f[name] = of(name)
	}
	return f
}

// same is the meaning of the registry's function of that name.
func same(name string) meaning {
	return func(_ *site, args []operand) term { return fn(name, terms(args)...) }
}

// giving returns m with its result cast.
func (m meaning) giving(t types.Type) meaning {
	return func(c *site, args []operand) term { return to(m(c, args), t) }
}

// taking returns m for calls with from least to most arguments.
func taking(least, most int, m meaning) meaning {
	return func(c *site, args []operand) term {
		if len(args) < least || len(args) > most {
			return c.failf("it cannot take %d arguments", len(args))
		}
		return m(c, args)
	}
}

func unary(f func(c *site, x operand) term) meaning {
	return taking(1, 1, func(c *site, args []operand) term { return f(c, args[0]) })
}

func binary(f func(c *site, x, y operand) term) meaning {
	return taking(2, 2, func(c *site, args []operand) term { return f(c, args[0], args[1]) })
}

func ternary(f func(c *site, x, y, z operand) term) meaning {
	return taking(3, 3, func(c *site, args []operand) term { return f(c, args[0], args[1], args[2]) })
}

// site is one call of a function, with all of it but the arguments.
type site struct {
	name     string
	meaning  meaning
	options  map[string]json.RawMessage
	over     *frameOfRows // for aggregates and window functions
	windowed bool
	err      error
}

// Expand implements [unbound.Expander].
func (c site) Expand(args []operand) (term, error) {
	result := c.meaning(&c, args)
	return result, c.err
}

func (c site) with(args ...term) term {
	return &unbound.Template{Name: c.name, Args: args, Expander: c}
}

// then returns what f makes of e, once the type of e is known.
func (c site) then(e term, f func(c *site, x operand) term) term {
	c.meaning = unary(f)
	return c.with(e)
}

// daft calls another of Daft's functions.
func (c site) daft(name string, args ...term) term {
	c.meaning = meanings()[name]
	return c.with(args...)
}

// failf notes a mistake. Its result stands in for the expansion, which is dropped.
func (c *site) failf(format string, args ...any) term {
	if c.err == nil {
		c.err = fmt.Errorf("%s: %w", c.name, fmt.Errorf(format, args...))
	}
	return null(types.Null)
}

// wants fails because x is not of the kind described.
func (c *site) wants(kind string, x operand) term {
	return c.failf("it needs %s, not %s", kind, x.Type)
}

// option returns a keyword argument of Python's call, or the zero T if that is absent or None.
func option[T any](c *site, name string) (value T) {
	if text, ok := c.options[name]; ok && json.Unmarshal(text, &value) != nil {
		c.failf("%s cannot be %.80s", name, text)
	}
	return value
}
