package types

import "time"

// Location returns the clock's zone, which is UTC for a type that has none.
func (c Clock) Location() *time.Location {
	if c.zone == nil {
		return time.UTC
	}
	return c.zone
}
