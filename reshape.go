package tailrace

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
)

func star(s *unbound.Star) []unbound.Item { return []unbound.Item{{Expr: s}} }

// Exclude keeps every column but the given ones.
func (df DataFrame) Exclude(column string, more ...string) DataFrame {
	rest := &unbound.Star{}
	for _, name := range exactAll(column, more) {
		rest.Exclude = append(rest.Exclude, &unbound.Column{Path: []unbound.Name{name}})
	}
	return df.then(&unbound.Select{Items: star(rest), From: df.input()})
}

// Rename gives a column another name, and leaves it in its place.
func (df DataFrame) Rename(from, to string) DataFrame {
	return df.then(&unbound.Select{Items: star(&unbound.Star{Rename: df.items([]any{Col(from).Alias(to)})}), From: df.input()})
}

// DistinctOn keeps the first of each set of rows that have equal keys. It promises no order among those that it keeps.
func (df DataFrame) DistinctOn(key any, more ...any) DataFrame {
	return df.Qualify(RowNumber().Over(Window{}.PartitionBy(append([]any{key}, more...)...)).Eq(1))
}

// Unpivot gives each row once for each of the columns that is not NULL in it. In place of those columns it has two
// new ones: name, with the column's name, and value, with its value.
func (df DataFrame) Unpivot(name, value string, columns ...any) DataFrame {
	return df.then(&unbound.Unpivot{Input: df.input(), On: df.items(columns), Name: exact(name), Values: exactAll(value, nil)})
}

// Sample keeps n rows chosen at random, in their order, or all if there are no more. The same rows in the same
// order, with the same seed, give the same sample.
func (df DataFrame) Sample(n, seed int64) DataFrame {
	return df.then(&unbound.Sample{Input: df.input(), Size: df.use(Lit(n)), Seed: df.use(Lit(seed))})
}

// SampleFraction is [DataFrame.Sample] that keeps each row with a chance from 0 to 1, and so need not wait for the last.
func (df DataFrame) SampleFraction(chance float64, seed int64) DataFrame {
	if !(chance >= 0 && chance <= 1) {
		df.fail(fmt.Errorf("the fraction of a sample must be from 0 to 1, but is %v", chance))
	}
	return df.then(&unbound.Sample{Input: df.input(), Size: df.use(Lit(100 * chance)), Percent: true, Seed: df.use(Lit(seed))})
}

// Shuffle puts the rows in a random order, which depends only on the seed and their present order.
func (df DataFrame) Shuffle(seed int64) DataFrame {
	return df.then(&unbound.Shuffle{Input: df.input(), Seed: df.use(Lit(seed))})
}

// Describe gives a row for each column, with its column_name and column_type. It does not run df.
func (df DataFrame) Describe() DataFrame { return df.then(&unbound.Describe{Input: df.input()}) }

// Summarize adds to [DataFrame.Describe] each column's min, max, approx_unique, avg, std, the approximate quartiles
// q25, q50 and q75, the count of rows and the null_percentage. All but approx_unique and the last two are text.
func (df DataFrame) Summarize() DataFrame { return df.then(&unbound.Summarize{Input: df.input()}) }
