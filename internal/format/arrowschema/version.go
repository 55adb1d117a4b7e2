package arrowschema

import (
	"strconv"

	"github.com/tailrace-engine/tailrace/internal/version"
)

// VersionKey has the [Version] in the metadata of each Parquet and Arrow file that Tailrace writes.
const VersionKey = "tailrace:version"

// Version is that of our conventions for types: the layouts of extension types, and of what Parquet has no type for.
// It changes when a file would no longer be read right by the conventions of the last.
const Version = 1

// CheckVersion refuses a file whose [VersionKey] has a later version than this build's. Other programs' files have none.
func CheckVersion(stored string) error {
	if number, _ := strconv.Atoi(stored); number > Version {
		return version.TooNew("Tailrace's metadata in it", number, Version)
	}
	return nil
}
