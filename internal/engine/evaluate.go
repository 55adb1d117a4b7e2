package engine

import (
	"fmt"

	"github.com/tailrace-engine/tailrace/internal/logical/unbound"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// maxEvaluations is the most small queries that binding one query may run. Pivots within pivots multiply them.
const maxEvaluations = 1000

var errEvaluations = fmt.Errorf("finding the columns of this query's pivots takes more than %d queries", maxEvaluations)

// Lookup implements [bind.Catalog].
func (q *query) Lookup(name unbound.Name) (unbound.Relation, bool) {
	key, ok := q.catalog.spelling(name)
	return q.catalog.views[key].relation, ok
}

// Names implements [bind.Catalog].
func (q *query) Names() []string { return q.catalog.Names() }

// Evaluate implements [bind.Catalog].
func (q *query) Evaluate(relation unbound.Relation) ([][]types.Value, error) {
	if q.evaluations++; q.evaluations > maxEvaluations {
		return nil, errEvaluations
	}
	plans, err := q.plan(relation)
	if err != nil {
		return nil, err
	}
	var rows [][]types.Value
	for batch, err := range q.holding(q.run(plans.physical, nil)) {
		if err != nil {
			return nil, err
		}
		for i := range batch.Len {
			row := make([]types.Value, len(batch.Columns))
			for j, column := range batch.Columns {
				row[j] = column.Value(i)
			}
			rows = append(rows, row)
		}
	}
	return rows, nil
}
