package types

import (
	"encoding/hex"
	"errors"
	"strconv"
	"strings"
)

// The ways in which text can fail to be a value. The caller knows the text and its place, and adds them.
var (
	ErrSyntax = errors.New("invalid syntax")
	ErrRange  = errors.New("out of range")
)

// Parse reads text as a value of a type that is not nested. It takes all that [Value.String] gives, and
// the other spellings that are usual in SQL. The value does not refer to the text.
func Parse(text string, t Type) (Value, error) {
	v := Value{Type: t}
	var err error
	switch trimmed := strings.TrimSpace(text); {
	case t.IsUUID():
		v.Bytes, err = parseUUID(trimmed)
	case t.IsJSON():
		v.Bytes, err = parseDocument(text)
	case t.Kind == KindString:
		v.Bytes = []byte(text)
	case t.Kind == KindBinary:
		v.Bytes, err = parseBinary(text)
	case t.Kind == KindBool:
		v.Bits.Lo, err = parseBool(trimmed)
	case t.IsFloat():
		return parseFloat(trimmed, t)
	case t.IsNumeric():
		v.Bits, err = parseExact(trimmed, t)
	case t.Kind == KindInterval:
		var d Duration
		d, err = parseInterval(trimmed)
		v.Bits = IntervalValue(d).Bits
	case t.Kind == KindDate, t.Kind == KindTime, t.Kind == KindTimestamp:
		var n int64
		n, err = parseMoment(trimmed, t)
		v.Bits = Int128From(n)
	default:
		err = ErrSyntax
	}
	return v, err
}

func parseBool(text string) (uint64, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "on", "1":
		return 1, nil
	case "false", "f", "no", "n", "off", "0":
		return 0, nil
	}
	return 0, ErrSyntax
}

// parseBinary takes the bytes of text as they are, except for escapes of the form \xAB.
func parseBinary(text string) ([]byte, error) {
	value := make([]byte, 0, len(text))
	for {
		plain, escape, found := strings.Cut(text, `\`)
		value = append(value, plain...)
		if !found {
			return value, nil
		}
		if len(escape) < 3 || escape[0] != 'x' {
			return nil, ErrSyntax
		}
		var err error
		if value, err = hex.AppendDecode(value, []byte(escape[1:3])); err != nil {
			return nil, ErrSyntax
		}
		text = escape[3:]
	}
}

func parseFloat(text string, t Type) (Value, error) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') && strings.EqualFold(text[1:], "nan") {
		text = text[1:] // C prints NaN with a sign, which Go does not read
	}
	f, err := strconv.ParseFloat(text, 8*t.Layout().Width())
	switch {
	case errors.Is(err, strconv.ErrRange):
		return Value{}, ErrRange
	case err != nil:
		return Value{}, ErrSyntax
	}
	return FloatValue(t, f), nil
}

// parseExact reads an integer or decimal. As in PostgreSQL, only the latter may have a point or an exponent.
func parseExact(text string, t Type) (Int128, error) {
	if t.IsInteger() && strings.ContainsAny(text, ".eE") {
		return Int128{}, ErrSyntax
	}
	n, err := ParseDecimal(text, int(t.Scale))
	if err == nil && !n.Between(t.Range()) {
		err = ErrRange
	}
	return n, err
}

// ParseDecimal reads a number such as -12.5e3 as an unscaled decimal of up to 38 digits, rounding halves
// away from zero.
func ParseDecimal(text string, scale int) (Int128, error) {
	s := scanner{text}
	negative := s.sign()
	whole, fraction := s.digits(), ""
	if s.accept(".") {
		fraction = s.digits()
	}
	var exponent int64
	if s.accept("e") {
		var err error
		if exponent, err = strconv.ParseInt(s.rest, 10, 32); err != nil {
			return Int128{}, ErrSyntax
		}
		s.rest = ""
	}
	if s.rest != "" || whole == "" && fraction == "" {
		return Int128{}, ErrSyntax
	}
	n, ok := readDigits(whole, fraction, int64(len(whole)+scale)+exponent)
	if !ok {
		return Int128{}, ErrRange
	}
	return n.negIf(negative), nil
}

// readDigits returns the number made of the first count digits of whole and then fraction, padded with
// zeros or rounded as needed, and whether it has at most 38 digits.
func readDigits(whole, fraction string, count int64) (n Int128, ok bool) {
	for _, digits := range [...]string{whole, fraction} {
		for i := range len(digits) {
			digit := Int128From(int64(digits[i] - '0'))
			switch {
			case count <= 0:
				if count == 0 && digit.Lo >= 5 {
					n = n.Add(Int128From(1))
				}
				return n, n.HasDigits(MaxPrecision)
			case n.Hi == 0 && n.Lo < 1e18:
				n.Lo = 10*n.Lo + digit.Lo
			case n.HasDigits(MaxPrecision - 1):
				n = n.shift(3).Add(n.shift(1)).Add(digit)
			default:
				return n, false
			}
			count--
		}
	}
	n, ok = n.Rescale(int(count))
	return n, ok && n.HasDigits(MaxPrecision)
}

// scanner takes tokens from the front of a text.
type scanner struct{ rest string }

// accept takes the token, in any case, if it comes next.
func (s *scanner) accept(token string) bool {
	if len(s.rest) < len(token) || !strings.EqualFold(s.rest[:len(token)], token) {
		return false
	}
	s.rest = s.rest[len(token):]
	return true
}

// sign takes a sign if one comes next, and reports whether it is a minus.
func (s *scanner) sign() bool { return !s.accept("+") && s.accept("-") }

func (s *scanner) skipSpaces() { s.rest = strings.TrimLeft(s.rest, " \t") }

func (s *scanner) digits() string { return s.span('0', '9') }

// span takes all the bytes that come next and lie between first and last.
func (s *scanner) span(first, last byte) string {
	n := 0
	for n < len(s.rest) && first <= s.rest[n] && s.rest[n] <= last {
		n++
	}
	token := s.rest[:n]
	s.rest = s.rest[n:]
	return token
}

// number takes an integer, and reports whether it has a permitted count of digits.
func (s *scanner) number(minDigits, maxDigits int) (n int64, ok bool) {
	digits := s.digits()
	for i := range len(digits) {
		n = 10*n + int64(digits[i]-'0')
	}
	return n, minDigits <= len(digits) && len(digits) <= maxDigits
}
