package engine

// Limits are the settings whose defaults depend on the machine. Zero values are those defaults.
type Limits struct {
	Threads                 int
	MemoryLimit, SpillLimit int64
	SpillDir                string
}

// Chosen returns the limits that the user has set, which hold on other machines too.
func (s *Session) Chosen() Limits {
	settings := s.catalog.Load().settings
	settings.chosen.SpillLimit = settings.SpillLimit
	return settings.chosen
}
