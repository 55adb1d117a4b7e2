package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/sql"
)

// A setting is what SET can change.
type setting struct {
	set   func(s *Settings, value string) error
	reset func(s, initial *Settings)
}

// settable returns the settings by name. Some also have DuckDB's.
func settable() map[string]setting {
	spillDir := setting{setSpillDir, func(s, initial *Settings) { s.SpillDir, s.chosen.SpillDir = initial.SpillDir, initial.chosen.SpillDir }}
	spillLimit := setting{setSpillLimit, func(s, initial *Settings) { s.SpillLimit = initial.SpillLimit }}
	memoryLimit := setting{setMemoryLimit, func(s, initial *Settings) {
		s.MemoryLimit, s.chosen.MemoryLimit = initial.MemoryLimit, initial.chosen.MemoryLimit
	}}
	return map[string]setting{
		"threads":                 {setThreads, func(s, initial *Settings) { s.Threads, s.chosen.Threads = initial.Threads, initial.chosen.Threads }},
		"memory_limit":            memoryLimit,
		"spill_dir":               spillDir,
		"temp_directory":          spillDir,
		"spill_limit":             spillLimit,
		"max_temp_directory_size": spillLimit,
		"scaled_decode":           {setScaledDecode, func(s, initial *Settings) { s.NoScaledDecode = initial.NoScaledDecode }},
		"profiling":               {setProfiling, func(s, initial *Settings) { s.NoProfile = initial.NoProfile }},
		"timezone":                {checkZone, func(_, _ *Settings) {}},
	}
}

func setThreads(s *Settings, value string) (err error) {
	if s.Threads, err = strconv.Atoi(value); err != nil || s.Threads < 1 || s.Threads > MaxThreads {
		return fmt.Errorf("give a whole number from 1 to %d", MaxThreads)
	}
	s.chosen.Threads = s.Threads
	return nil
}

func setScaledDecode(s *Settings, value string) error {
	on, err := strconv.ParseBool(value)
	if s.NoScaledDecode = !on; err != nil {
		return errors.New("give true or false")
	}
	return nil
}

func setProfiling(s *Settings, value string) error {
	on, err := strconv.ParseBool(value)
	if s.NoProfile = !on; err != nil {
		return errors.New("give true or false")
	}
	return nil
}

// ParseSize reads a limit in bytes.
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	if err != nil || size == 0 || size > math.MaxInt64/2 {
		return 0, errors.New("give a size such as '256MiB' or '4GB'")
	}
	return int64(size), nil
}

func setMemoryLimit(s *Settings, value string) (err error) {
	s.MemoryLimit, err = ParseSize(value)
	s.chosen.MemoryLimit = s.MemoryLimit
	return err
}

func setSpillLimit(s *Settings, value string) (err error) {
	s.SpillLimit, err = ParseSize(value)
	return err
}

func setSpillDir(s *Settings, value string) error {
	s.SpillDir, s.chosen.SpillDir = value, value
	return os.MkdirAll(value, 0o700)
}

func checkZone(_ *Settings, value string) error {
	if !strings.EqualFold(value, "UTC") {
		return errors.New("a session's time zone is always UTC; convert values with AT TIME ZONE")
	}
	return nil
}

// set changes a setting for the queries that are planned from now on. Those of memory and spilling also hold for those running.
func (s *Session) set(ctx context.Context, set *sql.Set) error {
	all := settable()
	setting, ok := all[set.Name]
	if !ok {
		return set.Errorf("unknown setting %q%s", set.Name, suggestion(set.Name, slices.Sorted(maps.Keys(all))))
	}
	return s.change(func(c *catalog) error {
		if set.Value == nil {
			setting.reset(&c.settings, &s.initial)
		} else {
			rows, err := s.newQuery(ctx, c, nil).Evaluate(&unbound.Select{Pos: set.Pos, Items: []unbound.Item{{Expr: set.Value}}})
			if err != nil {
				return err
			}
			if len(rows) != 1 || rows[0][0].Null {
				return set.Errorf("%s takes one value, which is not NULL", set.Name)
			}
			if err := setting.set(&c.settings, rows[0][0].String()); err != nil {
				return set.Errorf("%s cannot be %.80s: %w", set.Name, rows[0][0].SQL(), err)
			}
		}
		if held := s.tables.Used(); c.settings.MemoryLimit < min(2*held, s.pool.Limit()) {
			return set.Errorf("tables hold %s, which is over half of that limit: drop some, or set the limit before creating them", humanize.IBytes(uint64(held)))
		}
		s.pool.SetLimit(c.settings.MemoryLimit)
		s.pool.SetDisk(c.settings.SpillDir, c.settings.SpillLimit)
		return nil
	})
}
