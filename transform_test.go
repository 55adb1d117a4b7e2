package tailrace

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// The worked example, and its answers, are SystemDS's.
const (
	workedRows = `(VALUES ('10','20','5','a','red'), ('20','30','1','b','blue'), (NULL,'31','9','ab','red'), ('30','40','3','c','green'),
		('40','45','7','d',NULL), ('50','50','2','a','blue'), ('60','60','8','b','red'), ('70','22','4','c','green'),
		(NULL,'75','0','zz','purple'), ('15',NULL,'7.5',NULL,'blue')) AS t(price, age, score, tag, color)`
	workedSpec = `{impute:[{name:price, method:global_mean}], bin:[{name:age, method:equi-width, numbins:4},
		{name:score, method:equi-height, numbins:3}], hash:[tag], K:4, %s:[color]}`
)

var asColumns = ApplyOptions{Layout: FeatureColumns}

func fit(t *testing.T, df DataFrame, spec string) *Transform {
	t.Helper()
	fitted, err := df.Fit(t.Context(), TransformSpec{JSON: spec})
	check(t, err)
	return fitted
}

func TestTheWorkedExample(t *testing.T) {
	all := newSession(t, Options{}).SQL("FROM " + workedRows)
	const decoded = "price age score tag color; 10 25 5 2 red; 20 25 2 3 blue; 40 35 8 2 red; 30 35 2 4 green; 40 45 5 1 -; " +
		"50 45 2 2 blue; 60 55 8 3 red; 70 25 5 4 green; 40 55 2 1 -; 15 - 8 - blue"
	recoded, dummies := fit(t, all.Limit(8), fmt.Sprintf(workedSpec, "recode")), fit(t, all.Limit(8), fmt.Sprintf(workedSpec, "dummycode"))
	expectTable(t, recoded.Apply(all, asColumns), "price age score tag color; 10 1 2 2 1; 20 1 1 3 2; 40 2 3 2 1; 30 2 1 4 3; 40 3 2 1 NaN; "+
		"50 3 1 2 2; 60 4 3 3 1; 70 1 2 4 3; 40 4 1 1 NaN; 15 NaN 3 NaN 2")
	expectTable(t, dummies.Apply(all.Offset(7), asColumns), "price age score tag color_red color_blue color_green; 70 1 2 4 0 0 1; 40 4 1 1 0 0 0; 15 NaN 3 NaN 0 1 0")
	for _, layout := range []FeatureLayout{DenseFeatures, SparseFeatures, FeatureColumns} {
		for _, fitted := range []*Transform{recoded, dummies} {
			expectTable(t, fitted.Decode(fitted.Apply(all, ApplyOptions{Layout: layout})), decoded)
		}
	}
	if got, want := dummies.ColumnMap(), (FeatureRange{"color", 4, 7}); len(got) != 5 || got[4] != want || dummies.Width() != 7 {
		t.Errorf("the column map is %v", got)
	}
}

func TestUnseenCategoriesFollowThePolicyAndAreCounted(t *testing.T) {
	all := newSession(t, Options{}).SQL("SELECT color, age FROM " + workedRows)
	fitted := fit(t, all.Limit(8), "{recode:[color], bin:[{name:age, method:equi-width, numbins:4}]}")
	for policy, want := range map[UnseenPolicy]string{"": "9 [{age 0 1 0} {color 1 0 0}]", UnseenOmitsRow: "8 [{age 0 1 0} {color 1 0 1}]"} {
		var counts []TransformCounts
		ctx := WithTransformCounts(t.Context(), func(c TransformCounts) { counts = slices.Insert(counts, 0, c) })
		rows, err := Collect[[]float64](ctx, fitted.Apply(all.Limit(9), ApplyOptions{Unseen: policy}))
		if got := fmt.Sprint(len(rows), counts); err != nil || got != want {
			t.Errorf("%q: got %s and %v, want %s", policy, got, err, want)
		}
	}
	expectError[[]float64](t, fitted.Apply(all, ApplyOptions{Unseen: UnseenFails}), `column "color", row 9: "purple" was not seen in fitting`)
}

func TestTransformSteps(t *testing.T) {
	s := newSession(t, Options{})
	for _, c := range []struct{ values, spec, want string }{
		// The hashes are Java's.
		{"('a'), ('west'), ('é😀'), ('polygenelubricants'), (''), (NULL)", "{hash:[x], K:100}", "x; 98; 72; 13; 49; 1; NaN"},
		{"(-7::INTEGER)", "{hash:[x], K:100}", "x; 8"},
		{"(-7::BIGINT)", "{hash:[x], K:100}", "x; 7"},
		{"(1::DOUBLE)", "{hash:[x], K:100}", "x; 49"},
		{"(1::FLOAT)", "{hash:[x], K:100}", "x; 17"},
		{"(true), (false)", "{hash:[x], K:100}", "x; 2; 1"},
		{"('T'), (' 1e3 '), ('-inf'), ('FALSE'), ('')", "{}", "x; 1; 1000; -Inf; 0; NaN"},
		{"(1e7::DOUBLE), (0.5), ('nan'), (NULL)", "{dummycode:[x]}", "x_1.0E7 x_0.5 x_NaN; 1 0 0; 0 1 0; 0 0 1; 0 0 0"},
		{"(DATE '2024-01-02'), (NULL)", "{dummycode:[x]}", "x_2024-01-02; 1; 0"},
		{"(NULL::VARCHAR)", "{dummycode:[x]}", "x_1; 0"},
		{"('b'), ('a'), ('a'), ('b'), (NULL)", "{recode:[x], impute:[{name:x, method:global_mode}]}", "x; 1; 2; 2; 1; 1"},
		{"('b'), (NULL)", "{dummycode:[x], impute:[{name:x, method:constant, value:none}]}", "x_b x_none; 1 0; 0 1"},
		{"(1), (2), (NULL)", "{recode:[x], impute:[{name:x, method:constant, value:'2.0'}]}", "x; 1; 2; 2"},
		{"(10), (NULL), (40), (34)", "{bin:[{name:x, method:equi-width, numbins:3}], impute:[{name:x, method:global_mean}]}", "x; 1; 2; 3; 3"},
		{"(5), (5)", "{bin:[{name:x, method:equi-width, numbins:3}], dummycode:[x]}", "x_1; 1; 1"},
		{"(-1), (-1), (-1), (NULL), (3)", "{bin:[{name:x, method:EQUI-HEIGHT-APPROX, numbins:4}]}", "x; 1; 1; 1; NaN; 4"},
		{"('a'), (''), (NULL), ('b')", "{recode:[x], omit:[x]}", "x; 1; 2"},
		{"('The cat, the 2nd Été'), (NULL), ('été')", "{bag_of_words:[x]}", "x_the x_cat x_nd x_été; 2 1 1 1; 0 0 0 0; 0 0 0 1"},
		{"(1e9+1), (1e9+2), (1e9+3), (NULL)", "{udf:{name:scale, ids:[1]}}", "x; -1; 0; 1; NaN"},
		{"(2), (4), (10)", "{scale:[{name:x, method:min-max}]}", "x; 0; 0.25; 1"},
		{"(3), (3)", "{scale:[{name:x, method:z-score}]}", "x; 0; 0"},
		{"('a'), ('b'), ('b'), ('b')", "{dummycode:[x], scale:[{name:x, method:z-score}]}", "x_a x_b; 1.5 -1.5; -0.5 0.5; -0.5 0.5; -0.5 0.5"},
	} {
		t.Run(c.spec, func(t *testing.T) {
			df := s.SQL("FROM (VALUES " + c.values + ") AS t(x)")
			expectTable(t, fit(t, df, c.spec).Apply(df, asColumns), c.want)
		})
	}
}

func TestDecodingKeepsTypesAndUndoesScaling(t *testing.T) {
	df := newSession(t, Options{}).SQL(`FROM (VALUES (7, 1.25, true, DATE '2024-02-29', 'x', 0.1::FLOAT, TIMESTAMPTZ '2024-01-01 00:00:01Z', 3),
		(NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL), (-2, 9.50, false, DATE '1999-01-01', 'a long category', 2, NULL, 11)) AS t(i, d, b, day, s, f, ts, n)`)
	var stored Transform
	file, err := json.Marshal(fit(t, df, "{recode:[i, d, f, ts], dummycode:[b, day, s], scale:[{name:n, method:z-score}, {name:s, method:z-score}, {name:i, method:z-score}]}"))
	check(t, err)
	check(t, json.Unmarshal(file, &stored))
	for _, layout := range []FeatureLayout{DenseFeatures, SparseFeatures, FeatureColumns} {
		back := stored.Decode(stored.Apply(df, ApplyOptions{Layout: layout}))
		expectTable(t, back, strings.Join(lines(t, df), "; "))
		got, _ := back.Schema(t.Context())
		if want, _ := df.Schema(t.Context()); !reflect.DeepEqual(got, want) {
			t.Errorf("got the columns %v, want %v", got, want)
		}
	}
}

func TestScaledTruthValuesDecode(t *testing.T) {
	df := numbers(newSession(t, Options{}), 13).Select(Col("n").Lt(3).Alias("b"))
	fitted := fit(t, df, "{scale:[{name:b, method:z-score}]}")
	expect(t, fitted.Decode(fitted.Apply(df, ApplyOptions{})), collect[bool](t, df)...)
}

func TestAColumnMayChangeItsTypeAfterFitting(t *testing.T) {
	s := newSession(t, Options{})
	forms := []string{"(3, 3, true), (-5, -5, false)", "(3e0, 3e0, 1), (-5, -5, 0)", "('3', '3', 'TRUE'), ('-5', '-5', 'FALSE')"}
	table := func(form string) DataFrame { return s.SQL("FROM (VALUES " + form + ") AS t(c, h, b)") }
	for _, form := range forms {
		expectTable(t, fit(t, table(forms[0]), "{recode:[c, b], hash:[h], K:9}").Apply(table(form), asColumns), "c h b; 1 4 1; 2 6 2")
		expectTable(t, fit(t, table(forms[2]), "{recode:[c, h, b]}").Apply(table(form), asColumns), "c h b; 1 1 1; 2 2 2")
	}
}

func TestNumbersAreNotRoundedIntoCategories(t *testing.T) {
	s := newSession(t, Options{})
	of := func(cells string) DataFrame { return s.SQL("SELECT unnest([" + cells + "]) AS a") }
	decimals := fit(t, of("1.50, 2.00"), "{recode:[a]}")
	for _, cells := range []string{"2.0, 1.5, 1.6", "2.000, 1.500, 1.501", "'2', '1.5', '1.501'", "2e0, 1.5, 1.501"} {
		expectTable(t, decimals.Apply(of(cells), ApplyOptions{Layout: FeatureColumns, Unseen: UnseenOmitsRow}), "a; 2; 1")
	}
	expectTable(t, fit(t, of("1::UBIGINT, 2"), "{recode:[a]}").Apply(of("2.0"), asColumns), "a; 2")
	expectTable(t, fit(t, of("1.50, 2.00"), "{recode:[a], impute:[{name:a, method:constant, value:2}]}").Apply(of("NULL"), asColumns), "a; 2")
	for _, cells := range []string{"2, 2.5", "2, 2.5e0", "'2', '2.5'"} {
		expectError[float64](t, fit(t, of("1"), "{hash:[a], K:9}").Apply(of(cells), asColumns), "is not of the type INTEGER that was fitted")
	}
}

func TestWhatIsImputedDecodes(t *testing.T) {
	s := newSession(t, Options{})
	for cell, value := range map[string]float64{"1::UTINYINT": -1, "true": 5, "1.0": 999, "1": 2.5, "1.00": 0.125} {
		df := s.SQL("SELECT unnest([" + cell + ", NULL]) AS a")
		fitted := fit(t, df, fmt.Sprintf("{impute:[{name:a, method:constant, value:%v}]}", value))
		expect(t, fitted.Decode(fitted.Apply(df, asColumns)), 1, value)
	}
	df := s.SQL("SELECT unnest(['nan', 'nan', ' ', ' ', '4']) AS a")
	expect(t, fit(t, df, "{impute:[{name:a, method:global_mode}]}").Apply(df, asColumns), 4.0, 4, 4, 4, 4)
}

func TestTransformsAndMatricesReadTheSameNumbers(t *testing.T) {
	s := newSession(t, Options{})
	df := s.SQL("SELECT unnest([' ', '-nan', '1e999', ' T ', '+.5']) AS a")
	for _, numbers := range []DataFrame{df, fit(t, df, "{}").Apply(df, asColumns)} {
		_, _, cells, err := closing[*Matrix](t)(numbers.ToMatrix(t.Context(), MatrixOptions{})).Dense()
		if got := fmt.Sprint(cells, err); got != "[NaN NaN +Inf 1 0.5] <nil>" {
			t.Errorf("got %s", got)
		}
	}
	failsWith(t, "is not a number")(s.SQL("SELECT '0x1p4'").ToMatrix(t.Context(), MatrixOptions{}))
}

func TestDecodingByPositionRefusesMisplacedFeatures(t *testing.T) {
	s := newSession(t, Options{})
	fitted := fit(t, s.SQL(`SELECT unnest(['x', 'y']) AS "C1", 5 AS "C2"`), "{dummycode:[C1]}")
	expectTable(t, fitted.Decode(s.SQL(`SELECT 0 AS "C1", 1 AS "C2", 7 AS "C3"`)), "C1 C2; y 7")
	expectTable(t, fitted.Decode(s.SQL(`SELECT 0 AS "C1_x", 1 AS other, 7 AS "C2"`)), "C1 C2; y 7")
	expectError[struct{}](t, fitted.Decode(s.SQL(`SELECT 1 AS "C1_y", 0 AS "C1_z", 7 AS "C2"`)), `column "C1_y" is not in the place of that feature`)
}

func TestKeptColumnsHaveNoPositionsInSystemDSMetadata(t *testing.T) {
	s, path, spec := newSession(t, Options{}), t.TempDir()+"/meta", "{ids:true, keep:[1]}"
	check(t, fit(t, s.SQL("SELECT 1 AS id, 2 AS a, 3 AS b"), spec).Export(t.Context(), path))
	failsWith(t, "keep names column 1")(s.ImportTransform(t.Context(), path, TransformSpec{JSON: spec}))
}

func TestServingTakesAnyNumberOfRowsAndNilOnes(t *testing.T) {
	type row struct{ A string }
	e, err := NewRowEncoder[*row](fit(t, newSession(t, Options{}).SQL(`SELECT 'x' AS "A"`), "{dummycode:[A]}"), UnseenAsMissing)
	check(t, err)
	rows := slices.Repeat([]*row{{"x"}, nil}, 5000)
	for range 2 {
		dense, err := e.Dense(rows)
		if err != nil || !slices.Equal(dense.Values, slices.Repeat([]float64{1, 0}, 5000)) {
			t.Errorf("got %v and %v", dense.Values[:4], err)
		}
		if sparse, err := e.Sparse(rows); err != nil || len(sparse.Values) != 5000 || sparse.Starts[10000] != 5000 {
			t.Errorf("got %d values and %v", len(sparse.Values), err)
		}
		slices.Reverse(rows)
		_, err = e.Dense(rows) // which leaves a value where the next call has a nil row
		check(t, err)
		slices.Reverse(rows)
	}
}

func TestWordEmbeddings(t *testing.T) {
	s := newSession(t, Options{})
	df, rows := s.SQL("FROM (VALUES ('b'), ('a'), (NULL), ('c')) AS t(w)"), [][]float64{{1, 2}, {3, 4}, {5, 6}}
	for want, vectors := range map[string]WordVectors{
		"w_1 w_2; 1 2; 3 4; 0 0; 5 6": {Rows: rows},
		"w_1 w_2; 3 4; 1 2; 0 0; 0 0": {Rows: rows, Words: []string{"a", "b", "z"}},
	} {
		fitted, err := df.Fit(t.Context(), TransformSpec{WordEmbedding: []string{"w"}, Vectors: vectors})
		check(t, err)
		path := filepath.Join(t.TempDir(), "model")
		check(t, fitted.Save(t.Context(), path))
		fitted, err = s.LoadTransform(t.Context(), path)
		check(t, err)
		expectTable(t, fitted.Apply(df, asColumns), want)
		expectError[[]any](t, fitted.Decode(df), "nothing to decode")
	}
	if _, err := df.Fit(t.Context(), TransformSpec{WordEmbedding: []string{"w"}, Vectors: WordVectors{Rows: rows[:2]}, Scale: []Scaling{{Column: "w"}}}); err == nil || !strings.Contains(err.Error(), "3 words") {
		t.Errorf("too few vectors gave %v", err)
	}
}

func TestSQLAppliesAndDecodes(t *testing.T) {
	s := inFiles(t, "t.csv", "id,color,n\n1,red,5\n2,blue,0\n")
	check(t, fit(t, Read("t.csv").In(s), "{keep:[id], dummycode:[color]}").Save(t.Context(), "m.json"))
	check(t, s.Exec(t.Context(), "CREATE VIEW v AS FROM 't.csv'"))
	for query, want := range map[string]string{
		"FROM transform_apply('t.csv', 'm.json')":                                                                       "id features; 1 [1 0 5]; 2 [0 1 0]",
		"SELECT color, f.n FROM transform_apply(v, 'm.json', layout := 'columns', keep := 'color') AS f":                "color n; red 5; blue 0",
		"SELECT features.indices AS i FROM transform_apply(v, 'm.json', layout := 'sparse') WHERE id = 2":               "i; [1]",
		"FROM transform_decode((FROM transform_apply((FROM v ORDER BY id DESC), 'm.json')), 'm.json')":                  "id color n; 2 blue 0; 1 red 5",
		"FROM transform_decode((SELECT [0, 1, 7] AS x), 'm.json')":                                                      "color n; blue 7",
		"SELECT (SELECT features[3] FROM transform_apply((SELECT color, n + 1 AS n), 'm.json')) AS n FROM v ORDER BY 1": "n; 1; 6",
	} {
		expectTable(t, s.SQL(query), want)
	}
	for query, want := range map[string]string{
		"FROM transform_apply(v)":                                                                           "takes a table",
		"FROM transform_apply(v, 't.csv')":                                                                  "t.csv: this is not the file of a fitted transform",
		"FROM transform_apply(v, 'm.json', unseen := 'skip')":                                               `policy "skip"`,
		"FROM transform_apply((SELECT color FROM v), 'm.json')":                                             `column "n", which the table lacks`,
		"FROM transform_apply((SELECT *, 1 AS y FROM v), 'm.json')":                                         `not fitted on column "y"`,
		"FROM transform_apply((SELECT color, current_date AS n FROM v), 'm.json')":                          `column "n": DATE is not a number`,
		"FROM transform_decode((SELECT [1, 2] AS x), 'm.json')":                                             "row 1: it has 2 numbers, but the transform gives 3",
		"FROM transform_decode((SELECT 1, 2), 'm.json')":                                                    "gives 3 features, but the table has 2 columns",
		"FROM transform_decode((SELECT 1 AS a, 0 AS b, 1e30 AS c), 'm.json')":                               `column "n", row 1: 1e+30 does not fit its type`,
		"SELECT 0, [] UNION ALL FROM transform_apply((SELECT 1 AS id, 'red' AS color, 'x' AS n), 'm.json')": `column "n", row 1: "x" is not a number`,
	} {
		expectError[map[string]any](t, s.SQL(query), want)
	}
}

func TestBadSpecsAndData(t *testing.T) {
	df := newSession(t, Options{}).SQL("FROM (VALUES (1, '2', NULL::DOUBLE), (2, 'many', NULL), ('inf'::DOUBLE, '3', NULL)) AS t(a, b, none)")
	for spec, want := range map[string]string{
		"{recode:[c]}":                      `recode names the unknown column "c": the table has a, b, none`,
		"{recode:[1]}":                      `set "ids": true`,
		"{ids:true, recode:[4]}":            "recode names column 4, but the table has 3",
		"{recode:[a], hash:[a], K:2}":       `column "a": the steps recode and hash conflict`,
		"{hash:[a]}":                        `column "a": hash needs K`,
		"{bag_of_words:[b], dummycode:[b]}": "bag_of_words and dummycode conflict",
		"{word_embedding:[b]}":              "needs a table of vectors",
		"{keep:[a], omit:[a]}":              "keep conflicts",
		"{keep:[a, b, none]}":               "no column to make features of",
		"{bin:[{name:a}]}":                  "the method of bin must be one of",
		"{omit:[a], impute:[{name:a, method:global_mean}]}":   "omit and impute conflict",
		"{recode:[a], impute:[{name:a, method:global_mean}]}": "categories have no mean",
		"{impute:[{name:a, method:constant, value:x}]}":       `"x", is not a number`,
		"{impute:[{name:none, method:global_mode}]}":          `column "none": every cell is missing`,
		"{bin:[{name:b, method:equi-height}]}":                `column "b", row 2: "many" is not a number`,
		"{bin:[{name:a, method:equi-width}]}":                 `column "a", row 3: no bins, mean or scale can be learned from +Inf`,
		"{hash:[a, b], K:2000000000, dummycode:[a, b]}":       "4000000001 features are over the limit",
	} {
		if _, err := df.Fit(t.Context(), TransformSpec{JSON: spec}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", spec, err, want)
		}
	}
	for _, spec := range []string{"{}", "{recode:[a]}"} {
		if _, err := df.Limit(0).Fit(t.Context(), TransformSpec{JSON: spec}); err == nil || !strings.Contains(err.Error(), "no rows") {
			t.Errorf("%s on no rows: got %v", spec, err)
		}
	}
	codes := fit(t, df, "{recode:[b]}")
	expectError[map[string]any](t, codes.Decode(df.Select("a", Col("a").Add(2).Alias("b"), "none")), `column "b", row 2: 4 is not one of its codes`)
	expectError[[]float64](t, new(Transform).Apply(df, ApplyOptions{}), "not fitted")
}

type visit struct {
	Color *string `tailrace:"color"`
	Age   float64 `tailrace:"age"`
	Note  []int
}

func servingTransform(t testing.TB) *Transform {
	fitted, err := FromSlice([]visit{{Color: new("red"), Age: 20}, {Color: new("blue"), Age: 60}}).Fit(t.Context(), TransformSpec{
		Dummycode: []string{"color"}, Scale: []Scaling{{"age", "min-max"}}, Keep: []string{"Note"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return fitted
}

func TestServingAllocatesNothing(t *testing.T) {
	e, err := NewRowEncoder[visit](servingTransform(t), UnseenOmitsRow)
	check(t, err)
	rows := []visit{{Color: new("blue"), Age: 30}, {Color: new("mauve")}, {Age: math.NaN()}, {Color: new("red"), Age: 20}}
	dense, err := e.Dense(rows)
	if got := fmt.Sprint(*dense, err); got != "{[0 2 3] [0 1 0.25 0 0 NaN 1 0 0] [] []} <nil>" {
		t.Errorf("dense: %s", got)
	}
	sparse, err := e.Sparse(rows)
	if got := fmt.Sprint(*sparse, err, e.Counts()); got != "{[0 2 3] [1 0.25 NaN 1] [1 2 2 0] [0 2 3 4]} <nil> [{color 2 0 2}]" {
		t.Errorf("sparse: %s", got)
	}
	if n := testing.AllocsPerRun(10, func() { _, _ = e.Dense(rows); _, _ = e.Sparse(rows) }); n > 0 {
		t.Errorf("encoding allocates %v times", n)
	}
}

func BenchmarkServingOneRow(b *testing.B) {
	e, _ := NewRowEncoder[visit](servingTransform(b), UnseenAsMissing)
	rows := []visit{{Color: new("blue"), Age: 30}}
	for b.Loop() {
		_, _ = e.Dense(rows)
	}
}
