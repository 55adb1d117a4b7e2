package function

import "context"

type roomKey struct{}

// WithRoom returns the context of a kernel whose stage has it wait for memory.
func WithRoom(ctx context.Context, reserve func(bytes int) error) context.Context {
	return context.WithValue(ctx, roomKey{}, reserve)
}

// Reserve waits until the row that a kernel is working on may hold so many more bytes, which its stage frees
// afterwards. Unless the call has a [Batching] it does nothing. A failure is no fault of the row's.
func Reserve(ctx context.Context, bytes int) error {
	if reserve, ok := ctx.Value(roomKey{}).(func(int) error); ok {
		return reserve(bytes)
	}
	return nil
}
