// Package uuids declares the functions that make UUIDs and read them, as RFC 9562 defines them.
package uuids

import (
	"encoding/binary"
	"fmt"

	"github.com/google/uuid"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Functions returns the family's declarations.
func Functions() []function.Scalar {
	doc := function.Describe
	return []function.Scalar{
		{Name: "uuid", Aliases: []string{"uuidv4", "gen_random_uuid"}, Bind: generator(uuid.NewRandom),
			Doc: doc("uuid()", "A random UUID, of version 4.", "uuid() = uuid()", "false")},
		{Name: "uuidv7", Bind: generator(uuid.NewV7),
			Doc: doc("uuidv7()", "A UUID of version 7, which starts with the time, so that later ones sort later.", "uuid_extract_version(uuidv7())", "7")},
		{Name: "uuid_extract_version", Bind: reader(types.Int32, func(r *function.Row, id uuid.UUID) error { return function.Set(r, int32(id.Version())) }),
			Doc: doc("uuid_extract_version(uuid)", "The version.", "uuid_extract_version('919108f7-52d1-4320-9bac-f847db4148a8')", "4")},
		{Name: "uuid_extract_timestamp", Bind: reader(types.TimestampTZ, timestamp),
			Doc: doc("uuid_extract_timestamp(uuid)", "The time in a UUID, which must be of version 7.",
				"uuid_extract_timestamp('017f22e2-79b0-7cc3-98c4-dc0c0c07398f')", "2022-02-22 19:22:22+00")},
	}
}

func generator(next func() (uuid.UUID, error)) function.Binder {
	return function.Forms(function.ByRow(func(r *function.Row) error {
		id, err := next()
		if err != nil {
			return err
		}
		return r.SetBytes(append(r.Buffer(), id[:]...))
	}, types.UUID).AsVolatile())
}

// reader binds a function of a UUID, or of text or bytes that can be cast to one.
func reader(result types.Type, read func(*function.Row, uuid.UUID) error) function.Binder {
	return func(args []function.Arg) (function.Bound, error) {
		if !function.Match(args, types.Binary) && !function.Match(args, types.String) {
			return function.Bound{}, function.Mismatch("UUID")
		}
		return function.ByRow(func(r *function.Row) error {
			id, err := uuid.FromBytes(r.Bytes(0))
			if err != nil {
				return err
			}
			return read(r, id)
		}, result, types.UUID).FailsIf(true), nil
	}
}

func timestamp(r *function.Row, id uuid.UUID) error {
	if id.Version() != 7 {
		return fmt.Errorf("the UUID %s is of version %d, and only version 7 gives its time", id, id.Version())
	}
	milliseconds := binary.BigEndian.Uint64(id[:]) >> 16
	return function.Set(r, int64(milliseconds)*1000)
}
