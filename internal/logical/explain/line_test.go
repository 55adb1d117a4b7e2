package explain

import "testing"

func TestLineDrawsATree(t *testing.T) {
	tree := Line{Text: "root\ndetail", Children: []Line{
		{Text: "first", Children: []Line{{Text: "leaf\ndetail"}}},
		{Text: "last", Children: []Line{{Text: "leaf"}}},
	}}
	const want = `root
│  detail
├─ first
│  └─ leaf
│        detail
└─ last
   └─ leaf
`
	if got := tree.String(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
