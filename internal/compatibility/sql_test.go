package compatibility

import (
	"testing"

	"github.com/tailrace-engine/tailrace/internal/engine"
	"github.com/tailrace-engine/tailrace/internal/format"
	"github.com/tailrace-engine/tailrace/internal/format/formats"
	"github.com/tailrace-engine/tailrace/internal/function/builtin"
	"github.com/tailrace-engine/tailrace/internal/logical/bind"
	"github.com/tailrace-engine/tailrace/internal/types"
)

func TestPinnedSQL(t *testing.T) {
	var facts []string
	add := func(kind string, names ...string) {
		for _, name := range names {
			facts = append(facts, kind+" "+name)
		}
	}
	addOptions := func(kind string, options []format.Option) {
		for _, option := range options {
			add(kind, option.Name)
			add(kind, option.Aliases...)
			add(kind+" "+option.Name+" =", option.Choices...)
		}
	}
	session := engine.NewSession(engine.Settings{})
	defer session.Close()
	add("setting", session.Names().Settings...)
	add("function", session.Names().Functions...)
	for _, family := range builtin.Families() {
		for _, entry := range family.Others {
			add("function", entry.Name)
			add("function", entry.Aliases...)
		}
	}
	add("table function", bind.TableFunctions()...)
	add("type", types.Names()...)
	for _, f := range formats.All() {
		add("format", f.Name)
		add("format "+f.Name+" has the extension", f.Extensions...)
		addOptions("format "+f.Name+" is read with", formats.ReadOptions(f.Name))
		addOptions("format "+f.Name+" is written with", f.WriteOptions)
	}
	Pin(t, checkout+"/api/sql.txt", facts)
}
