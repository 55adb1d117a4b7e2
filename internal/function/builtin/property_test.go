package builtin

import (
	"math/big"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/function/cast"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func randomExactType(r *rand.Rand) types.Type {
	if r.IntN(2) == 0 {
		return types.Type{Kind: types.KindInt8 + types.Kind(r.IntN(8))}
	}
	precision := 1 + r.IntN(types.MaxPrecision)
	return types.Decimal(precision, r.IntN(precision+1))
}

// randomExact favours the ends of the type's range, and every size in between.
func randomExact(r *rand.Rand, t types.Type) types.Value {
	least, greatest := t.Range()
	for {
		n := types.Int128{Lo: r.Uint64(), Hi: int64(r.Uint64())}.Big()
		bits, _ := types.Int128FromBig(n.Rsh(n, uint(r.IntN(128))))
		if r.IntN(4) == 0 {
			bits = []types.Int128{least, greatest, types.Int128From(-1), {}}[r.IntN(4)]
		}
		if bits.Between(least, greatest) {
			return types.Value{Type: t, Bits: bits}
		}
	}
}

func rational(v types.Value) *big.Rat {
	return new(big.Rat).SetFrac(v.Bits.Big(), types.Pow10(int(v.Type.Scale)).Big())
}

// checkExact compares an outcome with the true value, rounded to t: an error is right only if t cannot hold it.
func checkExact(t *testing.T, what []any, truth *big.Rat, typ types.Type, got types.Value, err error) {
	t.Helper()
	text := truth.FloatString(int(typ.Scale)) // rounds halves away from zero
	want, _ := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
	least, greatest := typ.Range()
	fits := want.Cmp(least.Big()) >= 0 && want.Cmp(greatest.Big()) <= 0
	if fits != (err == nil) || fits && got.Bits.Big().Cmp(want) != 0 {
		t.Fatalf("%v as %s: got %s, %v; want %s", what, typ, got, err, text)
	}
}

func TestArithmeticAgreesWithBigRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 4000 {
		left, right := randomExactType(r), randomExactType(r)
		if r.IntN(3) == 0 {
			right = left
		}
		a, b := randomExact(r, left), randomExact(r, right)
		name, x, y := []string{"+", "-", "*", "//", "%"}[r.IntN(5)], rational(a), rational(b)
		got, err := call(t, name, a, b)
		truth := new(big.Rat)
		switch {
		case name == "+":
			truth.Add(x, y)
		case name == "-":
			truth.Sub(x, y)
		case name == "*":
			truth.Mul(x, y)
		case y.Sign() == 0:
			if err == nil {
				t.Fatalf("%s %s 0 gave %s", a, name, got)
			}
			continue
		default:
			truth.Quo(x, y)
			if truth.SetInt(new(big.Int).Quo(truth.Num(), truth.Denom())); name == "%" {
				truth.Sub(x, truth.Mul(truth, y))
			}
		}
		bound, _ := binder(t, name)([]function.Arg{{Type: left}, {Type: right}})
		checkExact(t, []any{a, left, name, b, right}, truth, bound.Result, got, err)
		if err != nil && bound.Result.Kind == types.KindDecimal && bound.Result.Precision < types.MaxPrecision {
			t.Fatalf("%s is too narrow for %s %s %s", bound.Result, left, name, right)
		}
	}
}

func TestNumericCastsAgreeWithBigRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20000 {
		v, to := randomExact(r, randomExactType(r)), randomExactType(r)
		got, err := cast.Value(v, to)
		checkExact(t, []any{v, v.Type}, rational(v), to, got, err)
		if cast.Lossless(v.Type, to) && (err != nil || rational(got).Cmp(rational(v)) != 0) {
			t.Fatalf("%s to %s lost something of %s", v.Type, to, v)
		}
		want, _ := rational(v).Float64()
		if got, err := cast.Value(v, types.Float64); err != nil || got.Float() != want {
			t.Fatalf("%s as DOUBLE: got %s, %v; want %v", v, got, err, want)
		}
	}
}

func randomText(r *rand.Rand, alphabet string, maxLen int) string {
	letters := []rune(alphabet)
	text := make([]rune, r.IntN(maxLen+1))
	for i := range text {
		text[i] = letters[r.IntN(len(letters))]
	}
	return string(text)
}

func naiveLike(text, pattern []rune) bool {
	switch {
	case len(pattern) == 0:
		return len(text) == 0
	case pattern[0] == '%':
		return naiveLike(text, pattern[1:]) || len(text) > 0 && naiveLike(text[1:], pattern)
	case len(text) == 0:
		return false
	case pattern[0] == '\\':
		return text[0] == pattern[1] && naiveLike(text[1:], pattern[2:])
	}
	return (pattern[0] == '_' || pattern[0] == text[0]) && naiveLike(text[1:], pattern[1:])
}

func TestLikeAgreesWithNaiveMatching(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	trailingEscape, matched := regexp.MustCompile(`\\+$`), 0
	for range 4000 {
		pattern := trailingEscape.ReplaceAllString(randomText(r, `aaaé%%%_\`, 8), "")
		text := randomText(r, "aaaaéé%", []int{4, 20}[r.IntN(2)])
		want := naiveLike([]rune(text), []rune(pattern))
		for name, text := range map[string]string{"like": text, "ilike": strings.ToUpper(text)} {
			if got, err := call(t, name, types.StringValue(text), types.StringValue(pattern)); err != nil || got.Bool() != want {
				t.Fatalf("%q %s %q: got %s, %v", text, name, pattern, got, err)
			}
		}
		if want {
			matched++
		}
	}
	if matched < 300 {
		t.Fatalf("only %d cases matched, too few to tell", matched)
	}
}

func TestSubstringAndLengthCountCharacters(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for range 1000 {
		text := randomText(r, []string{"abcdefg", "abcdefghijklmé語😀"}[r.IntN(2)], 40)
		from, count, runes := r.IntN(50)-5, r.IntN(40), []rune(text)
		if r.IntN(3) == 0 {
			from, count = r.IntN(6), r.IntN(6)
		}
		clip := func(position int) int { return min(max(position-1, 0), len(runes)) }
		got, err := call(t, "substring", types.StringValue(text), types.IntValue(types.Int32, int64(from)), types.IntValue(types.Int32, int64(count)))
		if want := string(runes[clip(from):clip(from+count)]); err != nil || got.String() != want {
			t.Fatalf("substring(%q, %d, %d): got %q, %v; want %q", text, from, count, got, err, want)
		}
		if got, err := call(t, "length", types.StringValue(text)); err != nil || got.Int() != int64(len(runes)) {
			t.Fatalf("length(%q): got %s, %v", text, got, err)
		}
	}
}

func TestDatePartsAgreeWithPackageTime(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for _, zone := range []string{"UTC", "Europe/Berlin", "America/New_York", "Asia/Kathmandu"} {
		location, err := time.LoadLocation(zone)
		if err != nil {
			t.Fatal(err)
		}
		for range 80 {
			at := time.UnixMicro(r.Int64N(8e15) - 3e15).In(location)
			v := types.IntValue(types.Type{Kind: types.KindTimestamp, Unit: types.Micro, Zone: zone}, at.UnixMicro())
			isoYear, week := at.ISOWeek()
			for part, want := range map[string]int{
				"year": at.Year(), "month": int(at.Month()), "day": at.Day(), "hour": at.Hour(), "minute": at.Minute(),
				"second": at.Second(), "dow": int(at.Weekday()), "doy": at.YearDay(), "week": week, "isoyear": isoYear,
			} {
				if got, err := call(t, "date_part", types.StringValue(part), v); err != nil || got.Int() != int64(want) {
					t.Fatalf("%s of %s: got %s, %v", part, at, got, err)
				}
			}
			want := time.Date(at.Year(), at.Month(), 1, 0, 0, 0, 0, location)
			got, err := call(t, "date_trunc", types.StringValue("month"), v)
			if err != nil || got.Int() != want.UnixMicro() {
				t.Fatalf("the month of %s: got %s, %v", at, got, err)
			}
		}
	}
}
