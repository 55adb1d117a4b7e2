package csv

import (
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/types"
)

func TestMessyFilesReadAsCleanOnes(t *testing.T) {
	examples := map[string]example{}
	for name, text := range map[string]string{
		"clean":                  "id,name,price\n1,ann,1.5\n2,bob,20\n",
		"byte-order mark":        "\ufeffid,name,price\n1,ann,1.5\n2,bob,20\n",
		"CRLF":                   "id,name,price\r\n1,ann,1.5\r\n2,bob,20\r\n",
		"CR":                     "id,name,price\r1,ann,1.5\r2,bob,20\r",
		"mixed line ends":        "id,name,price\r\n1,ann,1.5\n2,bob,20\r",
		"no final line end":      "id,name,price\n1,ann,1.5\n2,bob,20",
		"semicolons":             "id;name;price\n1;ann;1,5\n2;bob;20\n",
		"tabs":                   "id\tname\tprice\n1\tann\t1.5\n2\tbob\t20\n",
		"tabs, decimal commas":   "id\tname\tprice\n1\tann\t1,5\n2\tbob\t20,0\n",
		"bars":                   "id|name|price|\n1|ann|1.5|\n2|bob|20|\n",
		"declared separator":     "sep=:\r\nid:name:price\n1:ann:1.5\n2:bob:20\n",
		"blank rows":             "\n\nid,name,price\n\n1,ann,1.5\n  \n,,\n2,bob,20\n,,\n\n",
		"many blank rows":        strings.Repeat(",,\n", 300) + "id,name,price\n1,ann,1.5\n2,bob,20\n",
		"title":                  "Prices\nid,name,price\n1,ann,1.5\n2,bob,20\n",
		"title with a comma":     "Prices, 2024\n\nid;name;price\n1;ann;1,5\n2;bob;20,0\n",
		"title in a spreadsheet": "Prices,,\n,,\nid,name,price\n1,ann,1.5\n2,bob,20\n",
		"notes":                  "# by,me\n# on,2024-01-31\n# for,you\n\nid,name,price\n1,ann,1.5\n2,bob,20\n",
		"groups over the header": "Who,,What\nid,name,price\n1,ann,1.5\n2,bob,20\n",
		"empty last columns":     "id,name,price,,\n1,ann,1.5,,\n2,bob,20\n",
		"separator after data":   "id,name,price\n1,ann,1.5,\n2,bob,20,\n",
		"space after separators": "id, name, price\n1, \"ann\" , 1.5\n2, bob, 20\n",
		"spaces around numbers":  "id ,name ,price \n 1,ann,1.5 \n2 ,bob, 20\n",
		"all quoted":             "\"id\",\"name\",\"price\"\n\"1\",\"ann\",\"1.5\"\n\"2\",\"bob\",\"20\"",
		"single quotes":          "'id','name','price'\n'1','ann','1.5'\n'2','bob','20'\n",
		"exponents":              "id,name,price\n1,ann,15e-1\n2,bob,2.0E+01\n",
	} {
		examples[name] = example{text, nil, "id BIGINT, name VARCHAR, price DOUBLE | 1 'ann' 1.5 | 2 'bob' 20.0"}
	}
	check(t, examples)
}

func TestHeaders(t *testing.T) {
	const numbered = "column0 BIGINT, column1 VARCHAR | 1 'a' | 2 'b'"
	check(t, map[string]example{
		"none":               {"1,a\n2,b\n", nil, numbered},
		"none, with a gap":   {"1,n/a\n2,3\n", nil, "column0 BIGINT, column1 VARCHAR | 1 'n/a' | 2 '3'"},
		"over text":          {"a,b\nc,d\n", nil, "a VARCHAR, b VARCHAR | 'c' 'd'"},
		"denied":             {"a,b\n", with("header", false), "column0 VARCHAR, column1 VARCHAR | 'a' 'b'"},
		"insisted on":        {"1,a\n2,b\n", with("header", true), "1 BIGINT, a VARCHAR | 2 'b'"},
		"alone":              {"a,b\n", nil, "a VARCHAR, b VARCHAR"},
		"empty file":         {"", nil, ""},
		"only blank rows":    {"\r\n,\n ", nil, ""},
		"years":              {"land,2023,2024\nx,1,2\n", nil, "land VARCHAR, 2023 BIGINT, 2024 BIGINT | 'x' 1 2"},
		"dates":              {"land,2024-01-31\nx,1\n", nil, "land VARCHAR, 2024-01-31 BIGINT | 'x' 1"},
		"from pandas":        {",0,1\n0,5,6\n", nil, "column0 BIGINT, 0 BIGINT, 1 BIGINT | 0 5 6"},
		"repeated or empty":  {"a,A,,a_1,a\n1,2,3,4,5\n", nil, "a BIGINT, A_2 BIGINT, column2 BIGINT, a_1 BIGINT, a_3 BIGINT | 1 2 3 4 5"},
		"last is empty":      {"a,\nx,y\nz,w\n", nil, "a VARCHAR, column1 VARCHAR | 'x' 'y' | 'z' 'w'"},
		"comments over text": {"# x\n# y\na,b\nc,d\n", nil, "a VARCHAR, b VARCHAR | 'c' 'd'"},
		"title, one column":  {"Our prices\n\"\"\na\n1\n", nil, "a BIGINT | 1"},
		"name over a NULL":   {"a\n\nx\n1\n", nil, "a VARCHAR | NULL | 'x' | '1'"},
		"notes as wide":      {"by,me\n\na,b\nx,1\n", nil, "a VARCHAR, b BIGINT | 'x' 1"},
		"a gap is no title":  {"a,b\n\nx,n/a\ny,1\n", nil, "a VARCHAR, b VARCHAR | 'x' 'n/a' | 'y' '1'"},
		"a name with #":      {"#,b\nx,y\nz,w\n", nil, "# VARCHAR, b VARCHAR | 'x' 'y' | 'z' 'w'"},
		"title over text":    {"People\n\na,b\nc,d\n", nil, "a VARCHAR, b VARCHAR | 'c' 'd'"},
		"skip":               {"x,\"y\r\nz,w\r1,a\n2,b\n", with("skip", 2), numbered},
		"skip past the end":  {"a,b\n", with("skip", 1<<60), ""},
		"names":              {"a,b\nc,d\n", with("names", []string{"x"}), "x VARCHAR, column1 VARCHAR | 'a' 'b' | 'c' 'd'"},
		"names as in file":   {"a,b\nc,d\n", with("names", []string{"A", "b"}), "A VARCHAR, b VARCHAR | 'c' 'd'"},
		"columns":            {"a\n007\n", with("columns", typed("x", types.Int16), "header", true), "x SMALLINT | 7"},
		"columns, no file":   {"", with("columns", typed("x", types.Int16)), "x SMALLINT"},
		"too few columns":    {"a,b\n", with("columns", typed("x", types.Int16)), "error: line 1: the row has 2 fields, but the options name 1 column"},
		"too short":          {"a,b\n1,2,3\n4,5,6\n", nil, `error: line 2: "1,2,3" has 3 fields, but the table has 2 columns`},
	})
}

func TestFields(t *testing.T) {
	const two = "a VARCHAR, b VARCHAR | "
	check(t, map[string]example{
		"NULL and empty":     {"a,b\n,\"\"\nx,\n", nil, two + "NULL '' | 'x' NULL"},
		"one column":         {"a\r\nx\r\n\r\n\"\"\r\n\r\n", nil, "a VARCHAR | 'x' | NULL | '' | NULL"},
		"one column, bars":   {"a\nx|y\nz|w\n", nil, "a VARCHAR | 'x|y' | 'z|w'"},
		"a bar in its name":  {"a | b\n1\n", nil, "a | b BIGINT | 1"},
		"one without header": {"\n1\n", with("header", false), "column0 BIGINT | NULL | 1"},
		"kept blank rows":    {"a,b\n,\n\nx,y\n", with("keep_blank_rows", true), two + "NULL NULL | 'x' 'y'"},
		"blank, then data":   {",\nx,1\n", with("keep_blank_rows", true), "column0 VARCHAR, column1 BIGINT | NULL NULL | 'x' 1"},
		"spaces are text":    {"a,b\n x, y \n", nil, two + "' x' ' y '"},
		"padded":             {"a, b\nx, y \nz,\" w\"\nv, \n", nil, two + "'x' 'y ' | 'z' ' w' | 'v' NULL"},
		"aligned":            {"a   | b\nxyz | y  \nx   | z\n", nil, two + "'xyz' 'y' | 'x' 'z'"},
		"many NULLs first":   {strings.Repeat("\n", 200) + "1", with("header", false), "column0 BIGINT" + strings.Repeat(" | NULL", 200) + " | 1"},
		"trimmed":            {"a,b\n x,\" y \"\n", with("trim", true), two + "'x' ' y '"},
		"stray quotes":       {"a,b\n5\" nail,x\n6\" nail,\"y\"\n", nil, two + `'5" nail' 'x' | '6" nail' 'y'`},
		"backslashes":        {"a,b\n\"x\\\",y\",\"\\\\\\n\"\n", nil, two + `'x",y' '\\n'`},
		"a path":             {"a,b\n\"C:\\\",\"D:\\\"\n", nil, two + `'C:\' 'D:\'`},
		"tabs, no quoting":   {"a\tb\n\"Big\" Joe\tx\n", nil, two + `'"Big" Joe' 'x'`},
		"no quote":           {"a,b\n\"x,y\"\n", with("quote", ""), two + `'"x' 'y"'`},
		"spaces separate":    {"a b\n\"x y\" z\n", with("delim", " "), two + "'x y' 'z'"},
		"lists in a column":  {"a,b\nx,p;q;r\ny,s;t;u\n", nil, two + "'x' 'p;q;r' | 'y' 's;t;u'"},
		"nullstr":            {"a,b\nNA,-1\n\"NA\",2\n,\nx,\n", with("nullstr", []string{"NA", "-1"}), "a VARCHAR, b BIGINT | NULL NULL | 'NA' 2 | 'x' NULL"},
		"padding with NULL":  {"a,b\nx\ny,z\n", with("null_padding", true), two + "'x' NULL | 'y' 'z'"},
		"encoding":           {"a,b\ncaf\xe9,\x80\n", with("encoding", "windows-1252"), two + "'café' '€'"},
	})
}

func TestMalformedFiles(t *testing.T) {
	check(t, map[string]example{
		"short row":        {"a,b\r\n\"1\r\n\",2\r\n3\r\n4,5", nil, `error: data.csv: line 4: "3" has 1 field, but the table has 2 columns`},
		"long row":         {"a,b\n1,2\n3,4,5\n6,7\n", nil, `error: line 3: "3,4,5" has 3 fields`},
		"shifted row":      {"a,b\n1,\n3,4,\n6,7\n", nil, `error: line 3: "3,4," has 3 fields`},
		"unclosed quote":   {"a,b\n1,2\n3,\"4\n5,6\n", nil, "error: line 3: a quote is never closed"},
		"even if skipping": {"a,b\n1,2\n3,\"4\n5,6\n", with("on_error", "skip"), "error: line 3: a quote is never closed"},
		"closed by chance": {"a,b\n1,\"x\n2,\"y\"\n", nil, "error: line 2: text follows a closing quote"},
		"not UTF-8":        {"a,b\n1,x\n2,caf\xe9\n", nil, `error: line 3, column "b": "caf\xe9": the text is not UTF-8: set the encoding option`},
		"header not UTF-8": {"\xe9,b\n", nil, "error: line 1: \"\\xe9,b\": the text is not UTF-8"},
		"UTF-16, no mark":  {"a\x00,\x00b\x00\n\x00", nil, "error: set the encoding option"},
		"too many fields":  {strings.Repeat("a,", 2*maxColumns), nil, "error: line 1: the row has more fields than the limit"},
		"long separator":   {"a", with("delim", "::"), "error: option delim takes one ASCII character"},
		"same separator":   {"a", with("delim", "'", "quote", "'"), "error: option delim must differ from quote"},
		"unknown column":   {"a,b\n", with("types", typed("c", types.Date)), `error: option types names "c", which is not among the columns: a, b`},
	})
}
