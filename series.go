package tailrace

import "github.com/tailrace-engine/tailrace/internal/logical/unbound"

// Series is the integers from start, in steps, up to but without stop. Its one column is named "value".
func Series(start, stop, step int64) DataFrame {
	var df DataFrame
	series := &unbound.TableCall{Function: "range", Args: df.exprs([]any{Lit(start), Lit(stop), Lit(step)})}
	return df.then(&unbound.Alias{Input: series, Columns: exactAll("value", nil)})
}
