package aggregate

import (
	"unsafe"

	"github.com/tailrace-engine/tailrace/internal/memory"
	"github.com/tailrace-engine/tailrace/internal/types"
	"github.com/tailrace-engine/tailrace/internal/vector"
)

// nestedChooser chooses among lists, maps or structs. They live on Go's heap, and are charged to the account.
type nestedChooser struct {
	account *memory.Account
	choice  choice
	kept    []*types.Value // nil for a group with no value
}

// footprint is about how many bytes a value takes on the heap.
func footprint(v *types.Value) int {
	if v == nil {
		return 0
	}
	size := int(unsafe.Sizeof(*v)) + cap(v.Bytes)
	for i := range v.Items {
		size += footprint(&v.Items[i])
	}
	return size
}

func (c *nestedChooser) offer(groups []uint32, v *vector.Vector) {
	growth := 0
	for row := range v.Len {
		kept := &c.kept[groupOf(groups, row)]
		if v.IsNull(row) || *kept != nil && c.choice == earliest {
			continue
		}
		if value := v.Value(row); *kept == nil || c.choice.prefers(value.Compare(**kept)) {
			growth += footprint(&value) - footprint(*kept)
			*kept = &value
		}
	}
	c.account.Charge(growth)
}

func (c *nestedChooser) Resize(groups int) {
	const pointerSize = int(unsafe.Sizeof(uintptr(0)))
	growth := -cap(c.kept) * pointerSize
	staying := min(groups, len(c.kept))
	for _, dropped := range c.kept[staying:] {
		growth -= footprint(dropped)
	}
	clear(c.kept[staying:])
	c.kept = append(c.kept[:staying], make([]*types.Value, groups-staying)...)
	if groups == 0 {
		c.kept = nil
	}
	c.account.Charge(growth + cap(c.kept)*pointerSize)
}

func (c *nestedChooser) Release() { c.Resize(0) }

func (c *nestedChooser) Finalize(first int, result *vector.Vector) error {
	for row, kept := range c.kept[first:][:result.Len] {
		if kept == nil {
			result.SetNull(row)
		} else {
			result.SetValue(row, *kept)
		}
	}
	return nil
}
