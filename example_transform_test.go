package tailrace_test

import (
	"context"
	"fmt"
	"log"

	"github.com/tailrace-engine/tailrace"
)

func ExampleDataFrame_Fit() {
	type Home struct {
		District string
		Area     float64
	}
	ctx := context.Background()
	train := tailrace.FromSlice([]Home{{"west", 50}, {"north", 150}, {"west", 100}})
	fitted, err := train.Fit(ctx, tailrace.TransformSpec{
		Dummycode: []string{"District"},
		Scale:     []tailrace.Scaling{{Column: "Area", Method: "min-max"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fitted.FeatureNames())
	fmt.Println(tailrace.Collect[[]float64](ctx, fitted.Apply(train, tailrace.ApplyOptions{})))

	// A server encodes a request's rows with no plan.
	encoder, err := tailrace.NewRowEncoder[Home](fitted, tailrace.UnseenAsMissing)
	if err != nil {
		log.Fatal(err)
	}
	encoded, err := encoder.Dense([]Home{{"north", 75}})
	fmt.Println(encoded.Values, err)
	// Output:
	// [District_west District_north Area] <nil>
	// [[1 0 0] [0 1 1] [1 0 0.5]] <nil>
	// [0 1 0.25] <nil>
}
