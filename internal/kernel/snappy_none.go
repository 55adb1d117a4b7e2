//go:build !amd64 || purego

package kernel

func unsnappyTwin(_, _ []byte, written, read int, _ *snappySteps) (nowWritten, nowRead int) {
	return written, read
}
