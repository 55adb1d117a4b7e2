package types

// Comparison is one of SQL's comparison operators.
type Comparison uint8

// The comparisons. The last two treat NULL as a value, and never give NULL.
const (
	Eq Comparison = iota
	Ne
	Lt
	Le
	Gt
	Ge
	NotDistinct
	Distinct
)

// Flip returns the comparison that holds when the operands change places.
func (c Comparison) Flip() Comparison {
	return [...]Comparison{Eq, Ne, Gt, Ge, Lt, Le, NotDistinct, Distinct}[c]
}

// Negate returns the comparison that is TRUE where c is FALSE, and FALSE where it is TRUE.
func (c Comparison) Negate() Comparison {
	return [...]Comparison{Ne, Eq, Ge, Gt, Le, Lt, Distinct, NotDistinct}[c]
}

// Holds reports whether operands that a Compare method puts in the given order satisfy c.
func (c Comparison) Holds(order int) bool {
	switch c {
	case Eq, NotDistinct:
		return order == 0
	case Lt:
		return order < 0
	case Le:
		return order <= 0
	case Gt:
		return order > 0
	case Ge:
		return order >= 0
	}
	return order != 0
}

// String spells the operator as SQL does.
func (c Comparison) String() string {
	return [...]string{"=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM", "IS DISTINCT FROM"}[c]
}
