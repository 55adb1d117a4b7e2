package main

import (
	"os"
	"strings"
	"testing"
)

func TestTransform(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"train.csv":  "id,zip,view,price\n1,007,TRUE,10\n2,7,FALSE,NA\n3,007,TRUE,20\n",
		"test.csv":   "\ufeffprice;view;zip\r\n2,5;FALSE;7\r\n1;TRUE;8\r\n",
		"bad.csv":    "zip,view,price\n7,TRUE,1\n7,TRUE,cheap\n",
		"spec.json":  "{dummycode:[zip], recode:[view], impute:[{name:price, method:global_mean}],}",
		"theirs.csv": "zip,view,price\n#Meta·MV,null,null,4.0\n#Meta·ND,1,2,-1\n8·1,TRUE·2,\n,FALSE·1,\n",
		"gaps.csv":   "a,b\nx,1\n,\ny,3\n",
		"old.csv":    "a,b\ncaf\xe9,\"1,000\"\nx\n",
		"words.csv":  "word,x,y\nTRUE~,1,2\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		line           string
		status         int
		output, stderr string
	}{
		{"encode train.csv --spec spec.json --meta m.json --keep id --null NA -o x.csv", 0, "id,zip_007,zip_7,view,price\n1,1.0,0.0,1.0,10.0\n2,0.0,1.0,2.0,15.0\n3,1.0,0.0,1.0,20.0\n", ""},
		{"decode x.csv --spec spec.json --meta m.json -o out.csv", 0, "id,zip,view,price\n1,007,TRUE,10.0\n2,7,FALSE,15.0\n3,007,TRUE,20.0\n", ""},
		{"apply test.csv --meta m.json -o out.csv", 0, "zip_007,zip_7,view,price\n0.0,1.0,2.0,2.5\n0.0,0.0,1.0,1.0\n", "tailrace: column \"zip\": 1 value was not seen in fitting\n"},
		{"apply test.csv --meta m.json --unseen omit --layout sparse -o x.parquet", 0, "", "made its row be omitted"},
		{"decode x.parquet --meta m.json -o out.csv", 0, "zip,view,price\n7,FALSE,2.5\n", ""},
		{"apply - --meta m.json -o out.csv", 0, "zip_007,zip_7,view,price\n1.0,0.0,2.0,3.0\n", ""},
		{"encode - --spec {hash:[zip],K:2000,dummycode:[zip]} --meta wide.json -o wide", 0, "", ""},
		{"apply - --meta wide.json -o wide", 1, "", "set mode to"},
		{"apply - --meta wide.json --mode append -o wide", 0, "", ""},
		{"decode wide --meta wide.json -o out.csv", 0, "zip,view,price\n1672.0,false,3.0\n1672.0,false,3.0\n", ""},
		{"apply test.csv --meta m.json --matrix text -o cells", 0, "1 2 1\n1 3 2\n1 4 2.5\n2 3 1\n2 4 1\n", "not seen"},
		{"decode cells --meta m.json -o out.csv", 0, "zip,view,price\n7,FALSE,2.5\n,TRUE,1.0\n", ""},
		{"apply test.csv --spec spec.json --meta theirs.csv -o out.csv", 0, "zip_8,view,price\n0.0,1.0,2.5\n1.0,2.0,1.0\n", "1 value was not seen"},
		{"encode gaps.csv --spec {recode:[a],impute:[{name:b,method:global_mean}]} --meta g.json -o out.csv", 0, "a,b\n1.0,1.0\nnan,2.0\n2.0,3.0\n", ""},
		{"apply gaps.csv --meta g.json --csv keep_blank_rows=false -o out.csv", 0, "a,b\n1.0,1.0\n2.0,3.0\n", ""},
		{"encode old.csv --spec {dummycode:[a]} --csv encoding=windows-1252 --csv decimal_separator=. --csv null_padding=true --meta g.json -o out.csv", 0, "a_café,a_x,b\n1.0,0.0,1000.0\n0.0,1.0,nan\n", ""},
		{"apply gaps.csv --meta g.json --csv encoding -o out.csv", 2, "", "--csv takes NAME=VALUE"},
		{"apply x.parquet --meta g.json --csv skip=1 -o out.csv", 1, "", "are for CSV"},
		{"apply gaps.csv --meta spec.json --spec spec.json -o out.csv", 1, "", "spec.json, read as SystemDS's metadata"},
		{"encode words.csv --spec {word_embedding:[word],keep:[x,y]} --embedding words.csv --meta w.json -o out.csv", 0, "x,y,word_1,word_2\n1,2,1.0,2.0\n", ""},

		{"apply bad.csv --meta m.json -o out.csv", 1, "x,y,word_1,word_2\n1,2,1.0,2.0\n", `column "price", row 2: "cheap" is not a number`},
		{"encode - --spec {} --meta train.csv/m.json -o out.csv", 1, "x,y,word_1,word_2\n1,2,1.0,2.0\n", "cannot write train.csv/m.json"},
		{"apply test.csv --meta m.json --unseen error -o out.csv", 1, "", `column "zip", row 2: "8" was not seen`},
		{"apply test.csv --meta m.json --spec {recode:[zip,view]} -o out.csv", 1, "", `column "zip": the spec gives it other steps`},
		{"apply test.csv --meta theirs.csv -o out.csv", 1, "", "give its --spec too"},
		{"apply test.csv --meta theirs.csv --spec {recode:[zip,price]} -o out.csv", 1, "", `column "price": the metadata has no categories`},
		{"apply words.csv --meta m.json -o out.csv", 1, "", `column "zip", which the table lacks`},
		{"encode bad.csv --spec {recode:[zip]} --meta m.json -o out.csv", 1, "", `"cheap" is not a number`},
		{"apply test.csv --meta m.json -o out.csv", 0, "", "not seen"}, // the failure left the metadata as it was
		{"encode train.csv --spec train.csv --meta m.json -o out.csv", 1, "", "train.csv: line 1, column 3 of the spec"},
		{"encode train.csv --meta m.json -o out.csv", 2, "", "give --spec"},
		{"encode train.csv --spec spec.json --meta spec.json -o out.csv", 2, "", "both read and replaced"},
		{"apply test.csv --meta m.json -o ./test.csv", 2, "", "both read and replaced"},
		{"apply test.csv --meta m.json --layout wide -o out.csv", 2, "", `layout "wide"`},
		{"fit train.csv", 2, "", "unknown command"},
	} {
		args := strings.Fields("transform " + c.line)
		status, stdout, stderr := runWith(t, "zip,view,price\n007,FALSE,3\n", args...)
		output, _ := os.ReadFile(args[len(args)-1])
		if status != c.status || stdout != "" || c.output != "" && string(output) != c.output || !strings.Contains(stderr, c.stderr) || c.stderr == "" && stderr != "" {
			t.Errorf("%s: status %d, file %q, errors %q", c.line, status, output, stderr)
		}
	}
}
