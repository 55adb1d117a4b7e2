package tailrace

import (
	"context"

	"github.com/tailrace-engine/tailrace/internal/dashboard"
)

// StartDashboard serves a web page that shows the session's queries, until ctx ends. It returns the page's URL, whose
// token lets anyone who has it see and cancel them. The address is host:port, or empty for a free port on loopback.
func (s *Session) StartDashboard(ctx context.Context, address string) (url string, err error) {
	return dashboard.Serve(ctx, s.engine.Queries(), address)
}
