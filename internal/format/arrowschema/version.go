package arrowschema

import (
	"fmt"
	"strconv"
)

// VersionKey has the [Version] in the metadata of each Parquet and Arrow file that Tailrace writes.
const VersionKey = "tailrace:version"

// Version is that of our conventions for types: the layouts of extension types, and of what Parquet has no type for.
// It changes when a file would no longer be read right by the conventions of the last.
const Version = 1

// CheckVersion refuses a file whose [VersionKey] has a later version than this build's. Other programs' files have none.
func CheckVersion(stored string) error {
	if version, _ := strconv.Atoi(stored); version > Version {
		return fmt.Errorf("it is of Tailrace's version %d, and this build reads up to version %d: upgrade Tailrace", version, Version)
	}
	return nil
}
