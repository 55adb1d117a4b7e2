package transform

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/format/matrix/systemds"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

var lenientSpecs = []string{
	`{"recode":["zip code","it's"],"bin":[{"name":"é","method":"equi-width","numbins":4}]}`,
	"\ufeff{recode:[zip code, \"it's\",], omit:[],\r\n bin:[{name:é, method:equi-width, numbins:4.0,},],}\r\n",
	"// a comment\n{'recode': ['zip\\u0020code', 'it\\'s'], /* another */ ids: False, # and one more\n bin: [{method: 'equi-width', name: é, numbins: '4'}]}",
}

func TestLenientSpecsEqualTheStrictOne(t *testing.T) {
	want := Spec{Rules: []Rule{{Step: Recode, Name: "zip code"}, {Step: Recode, Name: "it's"}, {Step: Bin, Name: "é", Method: "equi-width", Bins: 4}}}
	for _, text := range lenientSpecs {
		if got, err := ParseSpec(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v", text, got, err)
		}
	}
	nulls := Spec{Rules: []Rule{{Step: Recode, Name: "null"}, {Step: Impute, Name: "null", Method: constant, Bins: 1}}}
	if got, err := ParseSpec(`{ids:null, omit:null, recode:[null], impute:[{name:"null", method:constant, value:null}]}`); err != nil || !reflect.DeepEqual(got, nulls) {
		t.Errorf("nulls gave %+v and %v", got, err)
	}
	if got, err := ParseSpec(`{omit: {attributes: [2]}}`); err != nil || got.Rules[0] != (Rule{Step: Omit, Position: 2}) {
		t.Errorf("the old form gave %+v and %v", got, err)
	}
}

func TestMistakesInSpecsHaveTheirPlaces(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "line 1, column 1 of the spec: expected a name or a value, but found the end",
		"{\n  Recode: [a]}":          `line 2, column 11 of the spec: the key "Recode" is unknown`,
		"{recode:[a]\n omit:[b]}":    "line 2, column 2 of the spec: expected ',' or '}', but found 'o'",
		"{recode:[a], recode:[b]}":   "given twice",
		"{recode:a}":                 "recode takes a list",
		"{recode:[[a]]}":             "expected a column",
		`{recode:["a]}`:              "column 10 of the spec: this string is not closed",
		"{} {}":                      "expected the end",
		"[]":                         "expected an object",
		"{ids:true, recode:[0]}":     "position must be a whole number from 1",
		"{ids:true, recode:[zip]}":   "position must be a whole number from 1",
		"{ids:maybe}":                "ids must be true or false",
		"{K:1e30}":                   "K must be a whole number",
		"{bin:[{id:1}]}":             `has no "name" (set "ids": true`,
		"{bin:[{name:a, numbin:3}]}": `the key "numbin" is unknown`,
		"{udf:{name:pca, ids:[1]}}":  `the udf "pca" is not supported`,
		"{udf:{name:scale}}":         "ids takes a list",
		"\xff\xfe{\x00":              "not UTF-8",
		strings.Repeat("[", 100_000): "nested more than",
	} {
		if _, err := ParseSpec(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

// The spellings are those of Java's Double.toString.
func TestNumbersAreSpelledAsInJava(t *testing.T) {
	for x, want := range map[float64]string{
		0: "0.0", -25: "-25.0", 0.001: "0.001", 0.00099: "9.9E-4", 9999999: "9999999.0", 1e7: "1.0E7", 1.5e300: "1.5E300",
		math.Inf(1): "Infinity", math.Inf(-1): "-Infinity", math.NaN(): "NaN",
	} {
		if got := javaFloat(x, 64); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

const modelFile = `{"format":"tailrace-transform","version":1,"inputs":["a","id","b","c","d","e"],"columns":[
	{"name":"a","base":"recode","dummy":true,"impute":"global_mode","fill":"2","type":{"name":"BIGINT"},"tokens":["1","2"]},
	{"name":"b","base":"bin","binning":"equi-height","bins":2,"edges":[0,1,2],"scale":"z-score","center":[1],"spread":[2]},
	{"name":"c","base":"hash","buckets":3,"type":{"name":"DECIMAL","precision":4,"scale":1}},
	{"name":"d","base":"bag_of_words","tokens":["x"]},
	{"name":"e","base":"word_embedding","tokens":["1"]}],"embedding":{"size":2,"values":[5,6]}}`

// use encodes a row of ones and decodes it again, and returns the features.
func use(m *Model) (features string, err error) {
	row := &vector.Batch{Len: 1}
	var inputs []types.Type
	for range m.Columns {
		row.Columns, inputs = append(row.Columns, vector.FromValues(types.String, types.StringValue("1"))), append(inputs, types.String)
	}
	stage := Stage{Kind: Encode, Model: m}
	encoder, err := stage.NewEncoder(inputs)
	if err != nil {
		return "", err
	}
	decoder, err := Stage{Kind: Decode, Model: m}.NewDecoder([]types.Type{stage.Schema()[0].Type})
	if err != nil {
		return "", err
	}
	err = encoder.Run(row, func(_ []uint32, made *vector.Batch) error {
		features = made.Columns[0].Value(0).String()
		return decoder.Run(made, func([]uint32, *vector.Batch) error { return nil })
	})
	return features, err
}

func TestVersionOneFilesAreReadAndDamagedOnesRefused(t *testing.T) {
	m, err := Unmarshal([]byte(modelFile))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := use(m); fmt.Sprint(got, err) != "[1.0, 0.0, 0.0, 3.0, 0.0, 5.0, 6.0]<nil>" {
		t.Errorf("got %s and %v", got, err)
	}
	for _, c := range [][3]string{
		{`"version":1`, `"version":2`, "upgrade Tailrace"},
		{`tailrace-transform`, `other`, "not the file of a fitted transform"},
		{`[5,6]}}`, `[5`, "damaged"},
		{`[5,6]`, `[5,6,7]`, "do not make rows of 2"},
		{`["1","2"]`, `["2","2"]`, "repeated"},
		{`,"tokens":["x"]`, ``, "no list of categories"},
		{`"fill":"2"`, `"fill":"3"`, "not one that it can hold"},
		{`[0,1,2]`, `[0,3,2]`, "ascend"},
		{`"spread":[2]`, `"spread":[]`, "scaling does not fit"},
		{`"precision":4`, `"precision":99`, "type is unknown"},
		{`"id","b"`, `"id"`, "not among its"},
	} {
		if _, err := Unmarshal([]byte(strings.Replace(modelFile, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %s: got %v, want %s", c[1], err, c[2])
		}
	}
}

func TestFeatureNamesDiffer(t *testing.T) {
	dummies := &Column{Name: "a", Steps: Steps{Base: Recode, Dummy: true}}
	if err := dummies.setTokens([]string{"b", "b_2", "c"}); err != nil {
		t.Fatal(err)
	}
	m := &Model{Inputs: []string{"a", "a_b", "a_c"}, Columns: []*Column{dummies, {Name: "a_b"}}}
	if got := fmt.Sprint(m.featureNames()); got != "[a_b_2 a_b_2_2 a_c_2 a_b]" {
		t.Errorf("got %s", got)
	}
}

func FuzzSpec(f *testing.F) {
	for _, text := range lenientSpecs {
		f.Add(text)
	}
	f.Add(`{ids:true, hash:[1], K:3, dummycode:{attributes:[1]}, udf:{name:scale, ids:[2]}, impute:[{id:2, method:constant, value:"1"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := ParseSpec(text)
		if err != nil {
			return
		}
		if m, err := spec.resolve([]string{"zip code", "it's", "é"}); err == nil && spec.Describes(m) != nil {
			t.Errorf("the spec does not describe its own model: %v", spec.Describes(m))
		}
	})
}

func FuzzSystemDSMetadata(f *testing.F) {
	f.Add("a·b·2\nc·1", "0.0·1.0\n1.0·1.0E7", "7", "c")
	f.Fuzz(func(t *testing.T, tokens, edges, buckets, fill string) {
		spec, _ := ParseSpec(`{dummycode:[a, b], bin:[{name:b, method:equi-width, numbins:2}], hash:[c], K:3, impute:[{name:a, method:global_mode}]}`)
		m, err := FromSystemDS(&systemds.TextFrame{
			Names: []string{"a", "b", "c"}, Attributes: []systemds.Attributes{{Missing: fill}, {}, {}},
			Columns: [][]string{strings.Split(tokens, "\n"), strings.Split(edges, "\n"), {buckets}},
		}, spec)
		if err != nil {
			return
		}
		want, _ := use(m)
		if m, err = FromSystemDS(m.ToSystemDS(), spec); err != nil {
			t.Fatal(err)
		}
		if got, err := use(m); got != want || err != nil {
			t.Errorf("it gave %s, and then %s and %v", want, got, err)
		}
	})
}

func FuzzModelFile(f *testing.F) {
	f.Add([]byte(modelFile))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := Unmarshal(data)
		if err != nil || m.Width() > 1<<16 {
			return
		}
		want, _ := use(m)
		file, err := m.MarshalJSON()
		if err == nil {
			m, err = Unmarshal(file)
		}
		if err != nil {
			t.Fatalf("a model that was read cannot be written and read again: %v", err)
		}
		if got, _ := use(m); got != want {
			t.Errorf("it gave %s, and then %s", want, got)
		}
	})
}
