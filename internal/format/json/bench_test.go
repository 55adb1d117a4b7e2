package json

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formattest"
)

// lineitems returns records with the keys and the sorts of value of TPC-H's largest table.
func lineitems(count int) string {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	date := func() string {
		return fmt.Sprintf("199%d-%02d-%02d", 2+random.IntN(7), 1+random.IntN(12), 1+random.IntN(28))
	}
	const comment = "carefully final deposits sleep along the slyly"
	var text []byte
	for i := range count {
		text = fmt.Appendf(text, `{"l_orderkey":%d,"l_partkey":%d,"l_suppkey":%d,"l_linenumber":%d,"l_quantity":%d.0,`+
			`"l_extendedprice":%v,"l_discount":%v,"l_tax":%v,"l_returnflag":%q,"l_linestatus":%q,"l_shipdate":%q,`+
			`"l_commitdate":%q,"l_receiptdate":%q,"l_shipinstruct":%q,"l_shipmode":%q,"l_comment":%q}`+"\n",
			1e6+i, random.IntN(2e5), random.IntN(1e4), 1+i%7, 1+random.IntN(50), float64(random.IntN(1e7))/100,
			float64(random.IntN(11))/100, float64(random.IntN(9))/100, pick("A", "N", "R"), pick("F", "O"), date(), date(), date(),
			pick("NONE", "COLLECT COD", "TAKE BACK RETURN", "DELIVER IN PERSON"), pick("AIR", "MAIL", "TRUCK", "REG AIR"),
			comment[:10+random.IntN(34)])
	}
	return string(text)
}

func BenchmarkRead(b *testing.B) {
	text := lineitems(50_000)
	file, err := openText(b, text, nil, 0)
	if err != nil {
		b.Fatal(err)
	}
	for name, columns := range map[string][]int{"one": {4}, "all": {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if err := file.Scan(columns, func(format.Reader, int) error { return nil }); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkInfer(b *testing.B) {
	text := lineitems(10_000)
	path := formattest.Write(b, "items.jsonl", []byte(text))
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		if _, err := formattest.Open(b, Format(), path, nil); err != nil {
			b.Fatal(err)
		}
	}
}
