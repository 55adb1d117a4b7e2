package unbound

import "slices"

// GroupingSets lists the sets of keys to group by, each as positions among the keys. Nil is the one set of all
// the keys. A set may be empty, and may repeat a key. A set that is listed twice gives its rows twice.
type GroupingSets [][]int

// MaxGroupingSets is the most sets of one grouping: those of a cube of MaxCubeTerms, as in PostgreSQL.
const (
	MaxGroupingSets = 1 << MaxCubeTerms
	MaxCubeTerms    = 12
)

// Rollup returns each run of terms from the first, longest first. A term is one or more keys.
func Rollup(terms [][]int) GroupingSets {
	keys := slices.Concat(terms...)
	sets := GroupingSets{keys}
	for _, term := range slices.Backward(terms) {
		keys = slices.Clip(keys[:len(keys)-len(term)])
		sets = append(sets, keys)
	}
	return sets
}

// Cube returns every choice among terms, of which there are at most [MaxCubeTerms].
func Cube(terms [][]int) GroupingSets {
	sets := GroupingSets{nil}
	for _, term := range terms {
		sets = sets.Cross(GroupingSets{term, nil})
	}
	return sets
}

// Cross returns each of sets joined with each of others.
func (sets GroupingSets) Cross(others GroupingSets) GroupingSets {
	var product GroupingSets
	for _, set := range sets {
		for _, other := range others {
			product = append(product, slices.Concat(set, other))
		}
	}
	return product
}
