package bind

import (
	"github.com/tailrace-engine/tailrace/internal/expr"
	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

// lambdaCall binds a call that has a lambda among its arguments.
func (s *scope) lambdaCall(c *unbound.Call) *expr.Expr {
	s.failf(c.Pos, "%s takes no lambda", c.Function)
	return nil
}
