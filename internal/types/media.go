package types

import "encoding/json"

// The names of the extension types for machine learning.
const (
	PythonName       = "tailrace.python"
	EmbeddingName    = "tailrace.embedding"
	TensorName       = "tailrace.tensor"
	FixedTensorName  = "arrow.fixed_shape_tensor"
	SparseVectorName = "tailrace.sparse_vector"
)

// Python is a pickled Python object, which only Python looks into.
var Python = Binary.Labelled(PythonName, nil)

// Embedding returns the type of vectors of size numbers.
func Embedding(elem Type, size int) Type { return FixedList(elem, size).Labelled(EmbeddingName, nil) }

// Tensor returns the type of arrays of any shape, with their elements in row-major order.
func Tensor(elem Type) Type {
	return Struct(Field{"data", List(elem)}, Field{"shape", List(Uint64)}).Labelled(TensorName, nil)
}

// FixedTensor returns the type of arrays of one shape.
func FixedTensor(elem Type, shape ...int) Type {
	size := 1
	for _, length := range shape {
		size *= length
	}
	return FixedList(elem, size).Labelled(FixedTensorName, shaped{shape})
}

// SparseVector returns the type of vectors of size doubles that list only what is not zero. The indices
// count from 0 and ascend.
func SparseVector(size int) Type {
	return Struct(Field{"indices", List(Int32)}, Field{"values", List(Float64)}).Labelled(SparseVectorName, shaped{[]int{size}})
}

type shaped struct {
	Shape []int `json:"shape"`
}

// Shape returns the shape of a fixed tensor or a sparse vector, or nil if the type gives none.
func (t Type) Shape() []int {
	var metadata shaped
	if t.Extension == nil || json.Unmarshal(t.Extension.Metadata, &metadata) != nil {
		return nil
	}
	return metadata.Shape
}

// Labelled returns t as an extension type. Its metadata, unless nil, is plain data that is kept as JSON.
func (t Type) Labelled(name string, metadata any) Type {
	t.Extension = &Extension{Name: name}
	if metadata != nil {
		t.Extension.Metadata, _ = json.Marshal(metadata) // plain data cannot fail
	}
	return t
}

// Is reports whether t is an extension type of that name. A file may put any name on any storage.
func (t Type) Is(name string) bool { return t.Extension != nil && t.Extension.Name == name }
