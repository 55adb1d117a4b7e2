// Package version words the refusal of data that a later release stored.
//
// Each stored format has a number of its own, which a reader looks at before anything else: the other fields of a
// later version may have other types, and would only seem damaged.
package version

import "fmt"

// TooNew returns the error for a thing, such as "the profile", whose version is past the newest that this build reads.
func TooNew(thing string, stored, newest int) error {
	return fmt.Errorf("%s is of version %d, and this build reads up to version %d: upgrade Tailrace", thing, stored, newest)
}
