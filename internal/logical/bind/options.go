package bind

import (
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/slicefn"
)

// options checks the options that were given to owner, a reader or a writer, against those that it declares.
func (b *binder) options(owner string, declared []format.Option, given []unbound.Item) format.Options {
	options := format.Options{}
	for _, item := range given {
		pos := item.Expr.Position()
		option, ok := format.FindOption(declared, item.Alias.Text)
		if !ok {
			b.unknown(pos, "option of "+owner, item.Alias.Text, slicefn.Map(declared, func(o format.Option) string { return o.Name }))
		}
		if options.Has(option.Name) {
			b.failf(pos, "option %s is given twice", option.Name)
		}
		value, err := option.Check(b.env.Tables.Env, b.constant(item.Expr, "option "+option.Name))
		b.check(pos, err)
		options[option.Name] = value
	}
	return options
}
