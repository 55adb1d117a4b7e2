package transfer

import (
	"io"
	"net/http"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function"
)

// sniffBytes is as far as any signature reaches.
const sniffBytes = 512

// signatures has the formats that net/http does not know, or knows by another name. A dot stands for any byte.
var signatures = [][2]string{
	{"II*\x00", "image/tiff"}, {"MM\x00*", "image/tiff"}, {"....ftypavif", "image/avif"}, {"....ftypheic", "image/heic"},
	{"RIFF....WAVE", "audio/wav"}, {"fLaC", "audio/flac"}, {"OggS", "audio/ogg"}, {"....ftypM4A ", "audio/mp4"},
	{"\xff\xfb", "audio/mpeg"}, {"\xff\xf3", "audio/mpeg"}, {"\xff\xf2", "audio/mpeg"}, {"\xff\xf1", "audio/aac"},
	{"....ftypqt", "video/quicktime"}, {"....ftyp", "video/mp4"}, {"\x00\x00\x01\xba", "video/mpeg"},
	{"\x89HDF\r\n\x1a\n", "application/vnd.hdfgroup.hdf5"},
}

// mimeType returns the type that the first bytes of a file show, or nothing.
func mimeType(head []byte) string {
	for _, s := range signatures {
		matches := len(head) >= len(s[0])
		for i := 0; matches && i < len(s[0]); i++ {
			matches = s[0][i] == '.' || s[0][i] == head[i]
		}
		if matches {
			return s[1]
		}
	}
	found, _, _ := strings.Cut(http.DetectContentType(head), ";")
	if found == "application/octet-stream" || found == "text/plain" { // what it says when it does not know
		return ""
	}
	return found
}

// MimeTypeOf returns the type that the first bytes of a file show, or nothing.
func MimeTypeOf(file io.ReaderAt) (string, error) {
	head, err := io.ReadAll(io.NewSectionReader(file, 0, sniffBytes))
	return mimeType(head), err
}

func guess(r *function.Row) error {
	if found := mimeType(r.Bytes(0)); found != "" {
		return r.SetText(found)
	}
	return r.SetNull()
}
