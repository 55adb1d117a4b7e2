package types

import "encoding/json"

// The names of the extension types for machine learning.
const (
	PythonName       = "tailrace.python"
	EmbeddingName    = "tailrace.embedding"
	TensorName       = "tailrace.tensor"
	FixedTensorName  = "arrow.fixed_shape_tensor"
	SparseVectorName = "tailrace.sparse_vector"
	ImageName        = "tailrace.image"
	FileName         = "tailrace.file"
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

// MediaType says what a file is known to hold.
type MediaType string

// The media types.
const (
	UnknownMedia MediaType = "unknown"
	ImageMedia   MediaType = "image"
	AudioMedia   MediaType = "audio"
	VideoMedia   MediaType = "video"
	HDF5Media    MediaType = "hdf5"
)

type fileLabel struct {
	Media MediaType `json:"media"`
}

var fileStorage = Struct(Field{"url", String}, Field{"profile", String}, Field{"position", Int64}, Field{"size", Int64})

// File returns the type of references to files, which are read only when asked. The profile names the credentials to
// read with, and position and size mark a part of the file. Those three may be NULL.
func File(media MediaType) Type { return fileStorage.Labelled(FileName, fileLabel{media}) }

// MediaType returns what the files of t hold, and whether t is a type of references to files at all.
func (t Type) MediaType() (MediaType, bool) {
	var label fileLabel
	ok := t.Is(FileName) && t.Storage().Equal(fileStorage) && json.Unmarshal(t.Extension.Metadata, &label) == nil
	return label.Media, ok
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
