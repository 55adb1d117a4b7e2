package kernel

import "unsafe"

// at is &s[i] for an index that the caller knows to be in bounds. Only checked builds test it.
func at[T any](s []T, i int) *T {
	if checked {
		return &s[i]
	}
	var element T
	return (*T)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(s)), uintptr(i)*unsafe.Sizeof(element)))
}

// eightBytes is s[i:i+8] under the same terms as at.
func eightBytes(s []byte, i int) []byte {
	if checked {
		_ = s[i+7]
	}
	return unsafe.Slice(at(s, i), 8)
}

// as reinterprets elements as another type of the same size. Neither type may hold pointers.
func as[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

func sizeOf[T any]() int {
	var element T
	return int(unsafe.Sizeof(element))
}
