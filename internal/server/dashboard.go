package server

import "github.com/tailrace-engine/tailrace/internal/dashboard"

// startDashboard returns the URL of a dashboard that lasts as long as the process.
func startDashboard(c *call, args struct{ Address string }) (any, error) {
	server, err := dashboard.Start(c.session.Queries(), args.Address)
	if err != nil {
		return nil, err
	}
	return server.URL(), nil
}
