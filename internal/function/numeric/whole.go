package numeric

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func wholeNumbers() []function.Scalar {
	return []function.Scalar{
		{Name: "factorial", Bind: function.Forms(function.Checked1(factorial).Typed(widest(), types.Int64)),
			Doc: doc("factorial(n)", "The product of 1 to n, exactly. n is at most 33.", "factorial(25)", "15511210043330985984000000")},
		{Name: "gcd", Aliases: []string{"greatest_common_divisor"}, Bind: function.Forms(function.Checked2(gcd)),
			Doc: doc("gcd(m, n)", "The greatest common divisor, which is never negative.", "gcd(-12, 18)", "6")},
		{Name: "lcm", Aliases: []string{"least_common_multiple"}, Bind: function.Forms(function.Checked2(lcm)),
			Doc: doc("lcm(m, n)", "The least common multiple, which is never negative.", "lcm(-4, 6)", "12")},
	}
}

func widest() types.Type { return types.Decimal(types.MaxPrecision, 0) }

// maxFactorial is the last n whose factorial has at most 38 digits.
const maxFactorial = 33

func factorial(n int64) (types.Int128, error) {
	result := types.Int128From(1)
	switch {
	case n < 0:
		return result, fmt.Errorf("cannot take the factorial of %d", n)
	case n > maxFactorial:
		return result, fmt.Errorf("%w; gamma(n + 1) gives a DOUBLE", overflow(fmt.Sprintf("factorial(%d)", n), widest()))
	}
	for ; n > 1; n-- {
		result, _ = result.CheckedMul(types.Int128From(n))
	}
	return result, nil
}

func magnitude(n int64) uint64 { return types.Int128From(n).Abs().Lo }

func euclid(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}

func gcd(m, n int64) (int64, error) {
	divisor := euclid(magnitude(m), magnitude(n))
	if divisor > math.MaxInt64 {
		return 0, overflow(fmt.Sprintf("gcd(%d, %d)", m, n), types.Int64)
	}
	return int64(divisor), nil
}

func lcm(m, n int64) (int64, error) {
	a, b := magnitude(m), magnitude(n)
	high, low := bits.Mul64(a/max(euclid(a, b), 1), b)
	if high != 0 || low > math.MaxInt64 {
		return 0, overflow(fmt.Sprintf("lcm(%d, %d)", m, n), types.Int64)
	}
	return int64(low), nil
}
