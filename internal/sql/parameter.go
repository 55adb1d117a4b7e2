package sql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Argument is the value of a parameter: of $Name, or without a name, of the next of $1, $2 and so on. The n'th ?
// of a text is $n. A value becomes a literal of the tree, and is never read as SQL.
type Argument struct {
	Name  string
	Value types.Value
}

// parameters matches a text's parameters with their arguments.
type parameters struct {
	names    []string // of the arguments in order, in lower case and without the $
	values   map[string]types.Value
	used     map[string]bool
	marks    int  // how many ? have been read
	numbered bool // a $n has been read
}

func (p *parser) supply(arguments []Argument) {
	p.parameters = parameters{values: map[string]types.Value{}, used: map[string]bool{}}
	unnamed := 0
	for _, argument := range arguments {
		name := strings.ToLower(argument.Name)
		if name == "" {
			unnamed++
			name = strconv.Itoa(unnamed)
		}
		if _, taken := p.parameters.values[name]; taken {
			fail(unbound.Pos{}, "parameter $%s is given two values", clip(name))
		}
		p.parameters.names, p.parameters.values[name] = append(p.parameters.names, name), argument.Value
	}
}

// argument parses a parameter, and returns its value.
func (p *parser) argument() *unbound.Literal {
	t, all := p.advance(), &p.parameters
	name := strings.ToLower(t.text[1:])
	all.numbered = all.numbered || digitAt(name, 0)
	if t.text == "?" {
		all.marks++
		name = strconv.Itoa(all.marks)
	}
	if all.numbered && all.marks > 0 {
		fail(t.pos, "parameters cannot be written both as ? and as $1")
	}
	value, ok := all.values[name]
	if !ok {
		fail(t.pos, "parameter $%s is given no value", clip(name))
	}
	all.used[name] = true
	return &unbound.Literal{Value: value}
}

func (all *parameters) checkUsed() {
	if i := slices.IndexFunc(all.names, func(name string) bool { return !all.used[name] }); i >= 0 {
		fail(unbound.Pos{}, "a value is given for $%s, but there is no such parameter", clip(all.names[i]))
	}
}

// atText reports whether a string comes next, or a parameter that may stand for one.
func (p *parser) atText() bool {
	return p.peek(0).kind == stringToken || p.peek(0).kind == parameterToken
}

// path parses a string, or a parameter whose value is text.
func (p *parser) path() string {
	if !p.atText() {
		p.expected("a path in single quotes")
	}
	pos, value := p.pos(), p.primary().(*unbound.Literal).Value
	if value.Null || value.Type.Kind != types.KindString {
		fail(pos, "a path must be text, but is %s", clip(value.SQL()))
	}
	return value.String()
}
