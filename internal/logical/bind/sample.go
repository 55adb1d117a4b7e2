package bind

import (
	"math"
	"math/rand/v2"

	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// draw numbers the rows, and returns each one's number and a random UBIGINT that depends only on it and the seed.
func (p *stack) draw(pos unbound.Pos, seed unbound.Expr) (number, random *expr.Expr) {
	salt := bigint(rand.Int64())
	if seed != nil {
		salt = expr.Literal(p.integer(seed, "a seed"))
	}
	number = p.number(nil, nil)
	return number, p.apply(pos, p.scalarFunction(pos, "hash"), salt, number)
}

func (b *binder) sample(r *unbound.Sample, in enclosing) relation {
	input := b.relation(r.Input, in)
	p := b.newStack(input.node)
	number, random := p.draw(r.Pos, r.Seed)
	if !r.Percent {
		p.sort([]expr.SortKey{{Expr: random}})
		p.add(&logical.Limit{Count: b.rowCount(r.Size, "a sample's size", logical.NoLimit)})
		p.sort([]expr.SortKey{{Expr: number}})
		return relation{p.node, input.fields}
	}
	size := b.coerce(r.Pos, expr.Literal(b.constant(r.Size, "a sample's size")), types.Float64)
	if !isLiteral(size) || size.Value.Null || !(0 <= size.Value.Float() && size.Value.Float() <= 100) {
		b.failf(r.Size.Position(), "a sample's percentage must be from 0 to 100")
	}
	if share := size.Value.Float() / 100; share < 1 {
		p.filter([]*expr.Expr{expr.Compare(types.Lt, random, expr.Literal(types.UintValue(types.Uint64, uint64(math.Ldexp(share, 64)))))})
	}
	return relation{p.node, input.fields}
}

func (b *binder) shuffle(r *unbound.Shuffle, in enclosing) relation {
	input := b.relation(r.Input, in)
	p := b.newStack(input.node)
	_, random := p.draw(r.Pos, r.Seed)
	p.sort([]expr.SortKey{{Expr: random}})
	return relation{p.node, input.fields}
}
