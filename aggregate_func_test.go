package tailrace

import (
	"context"
	"fmt"
	"log"
	"testing"
)

type span struct {
	Low, High int64
	Seen      bool
}

func (s *span) merge(other span) {
	if !s.Seen {
		*s = other
	} else if other.Seen {
		s.Low, s.High = min(s.Low, other.Low), max(s.High, other.High)
	}
}

var width = NewAggregate("width", Aggregation[int64, span, *int64]{
	Add:   func(s *span, n int64) { s.merge(span{n, n, true}) },
	Merge: (*span).merge,
	Result: func(s span) *int64 {
		if !s.Seen {
			return nil
		}
		return new(s.High - s.Low)
	},
})

func TestGoAggregates(t *testing.T) {
	s := newSession(t, Options{Threads: 3, MemoryLimit: 4 << 20})
	check(t, s.RegisterAggregate(width))
	expectTable(t, pets().In(s).Agg(width.Call("owner")), "width; 10")
	expectTable(t, s.SQL("SELECT width(i) AS w FROM range(0) t(i)"), "w; -")
	expect(t, s.SQL("SELECT width(DISTINCT i) FILTER (WHERE i < 5) FROM range(9) t(i)"), 4)
	// More groups than fit in memory, each met by several workers.
	expect(t, s.SQL("SELECT DISTINCT width(i) FROM range(600000) t(i) GROUP BY i % 200000"), 400_000)
	expect(t, s.SQL("SELECT max(w) FROM (SELECT width(i) OVER (ORDER BY i ROWS 50 PRECEDING) AS w FROM range(500) t(i))"), 50)
}

func TestGoAggregatesFailClearly(t *testing.T) {
	df := pets().In(newSession(t, Options{}))
	expectError[int](t, df.Agg(width.Call("name")), "VARCHAR")
	sum := Aggregation[int, int, int]{Merge: func(s *int, other int) { *s += other }, Result: func(s int) int { return s }}
	expectError[int](t, df.Agg(NewAggregate("incomplete", sum).Call("id")), `aggregate "incomplete": it needs`)
	sum.Add = func(*int, int) { panic("no") }
	expectError[int](t, df.Agg(NewAggregate("broken", sum).Call("id")), `aggregate "broken": panic: no`)
}

func ExampleNewAggregate() {
	squares := NewAggregate("squares", Aggregation[float64, float64, float64]{
		Add:    func(sum *float64, x float64) { *sum += x * x },
		Merge:  func(sum *float64, other float64) { *sum += other },
		Result: func(sum float64) float64 { return sum },
	})
	sums, err := Collect[float64](context.Background(), SQL("FROM (VALUES (3), (4)) t(x)").Agg(squares.Call("x")))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(sums)
	// Output: [25]
}
