package unbound

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	candidates := []string{"FROM", "FOR", "BY", "l_quantity", "l_quantities", "x", "größe"}
	for name, want := range map[string]string{
		"form":                    "FROM",
		"bt":                      "BY",
		"L_QUANTITY":              "l_quantity",
		"l_qauntitis":             "l_quantities",
		"quantity":                "l_quantity",
		"X":                       "x",
		"gröse":                   "größe",
		"y":                       "",
		"price":                   "",
		"":                        "",
		strings.Repeat("x", 1e05): "",
	} {
		if got, ok := Nearest(name, candidates); got != want || ok != (want != "") {
			t.Errorf("Nearest(%.20q) = %q, %v; want %q", name, got, ok, want)
		}
	}
}
