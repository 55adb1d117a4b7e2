package ray

import (
	"fmt"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/cluster/task"
	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/pyworker"
)

// Functions are the Go functions that a program has for its workers. Their names differ.
type Functions struct {
	Scalars    map[string]function.Scalar
	Aggregates map[string]function.Aggregate
}

// NotServed is the error for a Go function that the workers do not have.
func NotServed(name string) error {
	return fmt.Errorf("the workers do not have the Go function %q: pass it to tailrace.ServeIfWorker, at the start of main", name)
}

// library is a worker's functions: those of its own program, and the Python ones that come with a query.
type library struct {
	Functions
	python *pyworker.Host
}

func (l library) Open(parcels []task.Parcel) (scalars []function.Scalar, aggregates []function.Aggregate, _ func(), _ error) {
	var releases []func()
	release := func() {
		for _, each := range releases {
			each()
		}
	}
	for _, parcel := range parcels {
		name := parcel.Name
		if at := strings.LastIndex(name, "#"); at > 0 { // an attachment's name has a number
			name = name[:at]
		}
		scalar, aggregate := l.Scalars[name], l.Aggregates[name]
		if len(parcel.Data) > 0 {
			f, done, err := l.python.Open(parcel.Data)
			if err != nil {
				release()
				return nil, nil, nil, err
			}
			releases = append(releases, done)
			scalar, aggregate = f.Scalar(), f.Aggregate()
		}
		switch scalar.Name, aggregate.Name = parcel.Name, parcel.Name; {
		case parcel.Aggregate && aggregate.Bind != nil:
			aggregates = append(aggregates, aggregate)
		case !parcel.Aggregate && scalar.Bind != nil:
			scalars = append(scalars, scalar)
		default:
			release()
			return nil, nil, nil, NotServed(name)
		}
	}
	return scalars, aggregates, release, nil
}
