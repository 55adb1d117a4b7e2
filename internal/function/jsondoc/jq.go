package jsondoc

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func bindJQ(args []function.Arg) (function.Bound, error) {
	compiler := function.Compiler{Settings: []int{1}, CanFail: true, Compile: compileJQ}
	return compiler.Forms(types.JSON, 2, documentType(args), types.String)(args)
}

// compileJQ gives the filter no loaders, so it cannot reach files, the environment or standard input.
func compileJQ(settings []string) (function.RowFunc, error) {
	query, err := gojq.Parse(settings[0])
	var code *gojq.Code
	if err == nil {
		code, err = gojq.Compile(query)
	}
	if err != nil {
		return nil, fmt.Errorf("the filter %s: %w", function.Brief(settings[0]), err)
	}
	return func(r *function.Row) error { return runJQ(code, r) }, nil
}

func runJQ(code *gojq.Code, r *function.Row) error {
	_, err := cast.ParseJSON(r.Text(0))
	var document any
	if decoder := json.NewDecoder(strings.NewReader(r.Text(0))); err == nil {
		decoder.UseNumber()
		err = decoder.Decode(&document)
	}
	if err != nil {
		return err
	}
	array, count, outputs := r.Buffer(), 0, code.RunWithContext(r.Context, document)
	for output, more := outputs.Next(); more; output, more = outputs.Next() {
		if err, failed := output.(error); failed {
			return err
		}
		text, _ := gojq.Marshal(output) // which never fails
		array, count = append(append(array, ','), text...), count+1
		if len(array) > function.MaxValueBytes {
			return function.ErrValueSize
		}
	}
	switch count {
	case 0:
		return r.SetNull()
	case 1:
		return r.SetBytes(array[1:])
	}
	array[0] = '['
	return r.SetBytes(append(array, ']'))
}
