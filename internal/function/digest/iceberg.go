package digest

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"

	"github.com/twmb/murmur3"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

var errBuckets = errors.New("the number of buckets must be from 1 to 2147483647")

func bindBucket(args []function.Arg) (function.Bound, error) {
	if len(args) != 2 || !function.Match(args[1:], types.Int64) || !hasBuckets(args[0].Type) {
		return function.Bound{}, function.Mismatch("an exact number, time, text or BLOB, BIGINT")
	}
	return function.ByRow(func(r *function.Row) error {
		count := r.Int(1)
		if count < 1 || count > math.MaxInt32 {
			return errBuckets
		}
		hash := murmur3.Sum32(appendForIceberg(r.Buffer(), r.Value(0)))
		return function.Set(r, int32(int64(hash&math.MaxInt32)%count))
	}, types.Int32, args[0].Type, types.Int64).FailsIf(true), nil
}

func hasBuckets(t types.Type) bool {
	return !t.IsFloat() && !t.IsNested() && t.Kind != types.KindBool && t.Kind != types.KindInterval
}

// appendForIceberg appends the bytes that Iceberg's specification hashes for a value.
func appendForIceberg(dst []byte, v types.Value) []byte {
	n := int64(v.Bits.Lo)
	switch v.Type.Kind {
	case types.KindString, types.KindBinary:
		return append(dst, v.Bytes...)
	case types.KindDecimal: // the fewest bytes of two's complement, most significant first
		unscaled := new(big.Int).Lsh(big.NewInt(v.Bits.Hi), 64)
		unscaled.Add(unscaled, new(big.Int).SetUint64(v.Bits.Lo))
		if v.Bits.Hi < 0 {
			unscaled.Not(unscaled)
		}
		all := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(v.Bits.Hi)), v.Bits.Lo)
		return all[len(all)-unscaled.BitLen()/8-1:]
	case types.KindTime, types.KindTimestamp: // microseconds, rounded down
		if v.Type.Unit == types.Nano {
			n = (n - (n%1000+1000)%1000) / 1000
		} else {
			n *= types.Micro.PerSecond() / v.Type.Unit.PerSecond()
		}
	}
	return binary.LittleEndian.AppendUint64(dst, uint64(n))
}
