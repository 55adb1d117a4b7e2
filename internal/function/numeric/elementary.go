package numeric

import (
	"errors"
	"fmt"
	"math"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func powers() []function.Scalar {
	return []function.Scalar{
		{Name: "sqrt", Bind: partial("square root", math.Sqrt),
			Doc: doc("sqrt(x)", "The square root.", "sqrt(2.25)", "1.5")},
		{Name: "cbrt", Bind: total(math.Cbrt),
			Doc: doc("cbrt(x)", "The cube root.", "cbrt(-8)", "-2.0")},
		{Name: "power", Aliases: []string{"pow"}, Bind: function.Forms(function.Checked2(power)),
			Doc: doc("power(x, y)\nx ^ y\nx ** y", "x to the power y, as a DOUBLE.", "power(2, 10)", "1024.0")},
		{Name: "hypot", Bind: function.Forms(function.Pure2(math.Hypot)),
			Doc: doc("hypot(x, y)", "The square root of x² + y², without overflow on the way.", "hypot(3, 4)", "5.0")},
		{Name: "exp", Bind: total(math.Exp),
			Doc: doc("exp(x)", "e to the power x.", "exp(1)", "2.718281828459045")},
		{Name: "expm1", Bind: total(math.Expm1),
			Doc: doc("expm1(x)", "exp(x) - 1, accurate near zero.", "expm1(1e-20)", "1e-20")},
		{Name: "ln", Bind: logarithm(math.Log),
			Doc: doc("ln(x)", "The natural logarithm.", "ln(2)", "0.6931471805599453")},
		{Name: "log", Bind: function.Overload(logarithm(Log10), function.Forms(function.Checked2(logToBase))),
			Doc: doc("log([base, ]x)", "The logarithm, by default to base 10.", "log(2, 8)", "3.0")},
		{Name: "log10", Bind: logarithm(Log10),
			Doc: doc("log10(x)", "The logarithm to base 10.", "log10(1000)", "3.0")},
		{Name: "log2", Bind: logarithm(math.Log2),
			Doc: doc("log2(x)", "The logarithm to base 2.", "log2(8)", "3.0")},
		{Name: "log1p", Bind: function.Forms(function.Checked1(log1p)),
			Doc: doc("log1p(x)", "ln(1 + x), accurate near zero.", "log1p(1e-20)", "1e-20")},
		{Name: "gamma", Bind: partial("gamma function", math.Gamma),
			Doc: doc("gamma(x)", "The gamma function, which is (x - 1)! for whole numbers.", "gamma(5)", "24.0")},
		{Name: "lgamma", Bind: total(func(f float64) float64 { log, _ := math.Lgamma(f); return log }),
			Doc: doc("lgamma(x)", "The natural logarithm of the magnitude of gamma(x).", "lgamma(3)", "0.6931471805599453")},
	}
}

func trigonometry() []function.Scalar {
	double := types.Float64
	return []function.Scalar{
		{Name: "sin", Bind: partial("sine", math.Sin),
			Doc: doc("sin(x)", "The sine. All angles are in radians.", "sin(pi() / 2)", "1.0")},
		{Name: "cos", Bind: partial("cosine", math.Cos),
			Doc: doc("cos(x)", "The cosine.", "cos(pi())", "-1.0")},
		{Name: "tan", Bind: partial("tangent", math.Tan),
			Doc: doc("tan(x)", "The tangent.", "tan(1)", "1.5574077246549023")},
		{Name: "cot", Bind: partial("cotangent", func(f float64) float64 { return 1 / math.Tan(f) }),
			Doc: doc("cot(x)", "The cotangent.", "cot(1)", "0.6420926159343306")},
		{Name: "sec", Bind: partial("secant", func(f float64) float64 { return 1 / math.Cos(f) }),
			Doc: doc("sec(x)", "The secant.", "sec(pi())", "-1.0")},
		{Name: "csc", Bind: partial("cosecant", func(f float64) float64 { return 1 / math.Sin(f) }),
			Doc: doc("csc(x)", "The cosecant.", "csc(pi() / 2)", "1.0")},
		{Name: "asin", Aliases: []string{"arcsin"}, Bind: partial("inverse sine", math.Asin),
			Doc: doc("asin(x)", "The inverse sine.", "asin(1)", "1.5707963267948966")},
		{Name: "acos", Aliases: []string{"arccos"}, Bind: partial("inverse cosine", Acos),
			Doc: doc("acos(x)", "The inverse cosine.", "acos(-1)", "3.141592653589793")},
		{Name: "atan", Aliases: []string{"arctan"}, Bind: total(math.Atan),
			Doc: doc("atan(x)", "The inverse tangent.", "atan(1)", "0.7853981633974483")},
		{Name: "atan2", Aliases: []string{"arctan2"}, Bind: function.Forms(function.Pure2(math.Atan2)),
			Doc: doc("atan2(y, x)", "The angle of the point (x, y).", "atan2(1, -1)", "2.356194490192345")},
		{Name: "sinh", Bind: total(math.Sinh),
			Doc: doc("sinh(x)", "The hyperbolic sine.", "sinh(1)", "1.1752011936438014")},
		{Name: "cosh", Bind: total(math.Cosh),
			Doc: doc("cosh(x)", "The hyperbolic cosine.", "cosh(1)", "1.5430806348152437")},
		{Name: "tanh", Bind: total(math.Tanh),
			Doc: doc("tanh(x)", "The hyperbolic tangent.", "tanh(1)", "0.7615941559557649")},
		{Name: "asinh", Aliases: []string{"arcsinh"}, Bind: total(math.Asinh),
			Doc: doc("asinh(x)", "The inverse hyperbolic sine.", "asinh(1)", "0.881373587019543")},
		{Name: "acosh", Aliases: []string{"arccosh"}, Bind: partial("inverse hyperbolic cosine", math.Acosh),
			Doc: doc("acosh(x)", "The inverse hyperbolic cosine.", "acosh(2)", "1.3169578969248166")},
		{Name: "atanh", Aliases: []string{"arctanh"}, Bind: partial("inverse hyperbolic tangent", math.Atanh),
			Doc: doc("atanh(x)", "The inverse hyperbolic tangent.", "atanh(0.5)", "0.5493061443340548")},
		{Name: "degrees", Bind: total(func(f float64) float64 { return f / radiansPerDegree }),
			Doc: doc("degrees(x)", "Radians as degrees.", "degrees(pi())", "180.0")},
		{Name: "radians", Bind: total(func(f float64) float64 { return f * radiansPerDegree }),
			Doc: doc("radians(x)", "Degrees as radians.", "radians(180)", "3.141592653589793")},
		{Name: "great_circle_distance", Bind: function.Forms(function.ByRow(greatCircle, double, double, double, double, double).FailsIf(true)),
			Doc: doc("great_circle_distance(lat1, lon1, lat2, lon2)", "The metres between two places, given in degrees, on a sphere of radius 6,371 km.",
				"round(great_circle_distance(0, 0, 0, 1))", "111195.0")},
	}
}

const (
	radiansPerDegree = math.Pi / 180
	earthRadius      = 6_371_000
)

// total binds a function that has a value for every float.
func total(f func(float64) float64) function.Binder { return function.Forms(function.Pure1(f)) }

// partial binds a function that gives NaN outside its domain.
func partial(name string, f func(float64) float64) function.Binder {
	return function.Forms(function.Checked1(func(x float64) (float64, error) {
		y := f(x)
		if math.IsNaN(y) && !math.IsNaN(x) {
			return 0, outsideDomain(name, x)
		}
		return y, nil
	}))
}

func outsideDomain(name string, f float64) error {
	return fmt.Errorf("cannot take the %s of %s", name, floatText(f))
}

func floatText(f float64) string { return types.FloatValue(types.Float64, f).String() }

// Acos keeps all its digits near 1, where Go's subtracts two numbers that are nearly equal.
func Acos(f float64) float64 { return 2 * math.Atan2(math.Sqrt(1-f), math.Sqrt(1+f)) }

func power(base, exponent float64) (float64, error) {
	result := math.Pow(base, exponent)
	if base == 0 && exponent < 0 || math.IsNaN(result) && !math.IsNaN(base) && !math.IsNaN(exponent) {
		return 0, errors.New("cannot raise " + floatText(base) + " to the power " + floatText(exponent))
	}
	return result, nil
}

func logarithm(log func(float64) float64) function.Binder {
	return function.Forms(function.Checked1(func(f float64) (float64, error) {
		if f <= 0 {
			return 0, outsideDomain("logarithm", f)
		}
		return log(f), nil
	}))
}

// Log10 is exact for powers of ten, where Go's can be a last digit short.
func Log10(f float64) float64 {
	log := math.Log10(f)
	if whole := math.Round(log); math.Pow10(int(whole)) == f {
		return whole
	}
	return log
}

// logToBase is exact for whole powers of the base.
func logToBase(base, f float64) (float64, error) {
	switch {
	case base <= 0 || base == 1:
		return 0, errors.New("a logarithm's base must be positive and not 1, but it is " + floatText(base))
	case f <= 0:
		return 0, outsideDomain("logarithm", f)
	}
	log := math.Log(f) / math.Log(base)
	if whole := math.Round(log); math.Pow(base, whole) == f {
		return whole, nil
	}
	return log, nil
}

func log1p(f float64) (float64, error) {
	if f <= -1 {
		return 0, outsideDomain("logarithm", 1+f)
	}
	return math.Log1p(f), nil
}

// greatCircle uses the haversine formula.
func greatCircle(r *function.Row) error {
	var angles [4]float64
	for i := range angles {
		if limit := float64(90 + i%2*90); math.Abs(r.Float(i)) > limit {
			return fmt.Errorf("a %s must be within ±%v degrees, but it is %s", [...]string{"latitude", "longitude"}[i%2], limit, floatText(r.Float(i)))
		}
		angles[i] = r.Float(i) * radiansPerDegree
	}
	north, east := math.Sin((angles[2]-angles[0])/2), math.Sin((angles[3]-angles[1])/2)
	haversine := float64(north*north) + float64(math.Cos(angles[0])*math.Cos(angles[2])*east*east)
	return function.Set(r, 2*earthRadius*math.Asin(math.Sqrt(min(haversine, 1))))
}
