package matrix

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/types"
)

// Number reads text as SystemDS does, truth values included. A blank is NaN.
func Number(text string) (float64, bool) {
	if n, ok := parseDigits(text); ok {
		return n, true
	}
	text = strings.TrimSpace(text)
	if x, err := strconv.ParseFloat(text, 64); err == nil || errors.Is(err, strconv.ErrRange) {
		return x, !strings.ContainsAny(text, "_xX") // Go's own spellings
	}
	switch strings.ToLower(text) {
	case "", "-nan", "+nan": // C prints NaN with a sign, which Go does not read
		return math.NaN(), true
	case "t", "true":
		return 1, true
	case "f", "false":
		return 0, true
	}
	return 0, false
}

func parseDigits(text string) (float64, bool) {
	const exactDigits = 15
	n := int64(0)
	for i := range len(text) {
		if i == exactDigits || text[i]-'0' > 9 {
			return 0, false
		}
		n = 10*n + int64(text[i]-'0')
	}
	return float64(n), text != ""
}

// ParseNumber is [Number] for text that must not be blank.
func ParseNumber(text string) (float64, error) {
	if x, ok := Number(text); ok && (!math.IsNaN(x) || strings.TrimSpace(text) != "") {
		return x, nil
	}
	return 0, notANumber(text)
}

func notANumber(text string) error {
	return fmt.Errorf("%s is not a number", types.StringValue(text).Brief())
}
