package tailrace_test

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/tailrace-engine/tailrace"
)

func ExampleFrame() {
	squares, err := tailrace.SQL("SELECT n, n * n AS square FROM range(1000) t(n)").ToFrame(context.Background())
	if err != nil {
		panic(err)
	}
	defer squares.Close()
	some, err := squares.Slice(11, 13, 0, 2)
	if err != nil {
		panic(err)
	}
	defer some.Close()
	printRows(some.DataFrame())
	// Output:
	// 11 121
	// 12 144
}

func ExampleMatrix_Dense() {
	m, err := tailrace.SQL("VALUES (1, 2), (3, 4)").ToMatrix(context.Background(), tailrace.MatrixOptions{})
	if err != nil {
		panic(err)
	}
	defer m.Close()
	rows, columns, cells, err := m.Dense()
	if err != nil {
		panic(err)
	}
	fmt.Println(mat.Trace(mat.NewDense(rows, columns, cells)))
	// Output: 5
}
