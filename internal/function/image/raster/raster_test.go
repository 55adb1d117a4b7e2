package raster

import (
	"bytes"
	"image/jpeg"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tailrace-engine/tailrace/internal/kernel"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// Pixels are compared with Pillow's in python/tests/test_images.py.

// samples returns small files of many kinds, which testdata/make.py wrote.
func samples(t testing.TB) (files [][]byte) {
	paths, _ := filepath.Glob("testdata/*.*[^y]")
	if len(paths) == 0 {
		t.Fatal("there are no samples")
	}
	for _, path := range paths {
		file, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return files
}

// checkFile holds that a file gives an error or a picture, and the same in a used workspace as without assembly in a new one.
func checkFile(t *testing.T, used *Workspace, file []byte, want types.ImageShape) {
	if h, err := used.Describe(file, true); err == nil && h.Width*h.Height > 1<<16 {
		return
	}
	got, err := used.Decode(file, want, true)
	if err != nil && strings.Contains(err.Error(), "JPEG: it is damaged (") {
		t.Fatalf("%x: %v", file, err)
	}
	kernel.SetAssembly(false)
	defer kernel.SetAssembly(true)
	fresh, freshErr := new(Workspace).Decode(file, want, true)
	if (err == nil) != (freshErr == nil) || err == nil && (got.Check() != nil || !bytes.Equal(got.Pixels, fresh.Pixels)) {
		t.Fatalf("%x as %v gave %v, %v, and then %v, %v", file, want, got.ImageShape, err, fresh.ImageShape, freshErr)
	}
}

func TestDamagedFiles(t *testing.T) {
	var w Workspace
	r := rand.New(rand.NewPCG(1, 2))
	for _, file := range samples(t) {
		if _, err := w.Decode(file, types.ImageShape{}, true); err != nil {
			t.Fatal(err)
		}
		if _, err := w.Decode(file[:len(file)*2/3], types.ImageShape{}, true); err == nil {
			t.Errorf("%q was decoded without its end", file[:12])
		}
		for range 300 {
			changed := slices.Clone(file)
			for range 1 + r.IntN(3) {
				changed[r.IntN(1+r.IntN(len(file)))] = byte(r.Uint32() >> r.IntN(32))
			}
			checkFile(t, &w, changed, shape(types.ImageMode(r.IntN(5)), r.IntN(20), r.IntN(40)))
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, file := range samples(f) {
		f.Add(file, byte(0), byte(0))
	}
	var w Workspace
	f.Fuzz(func(t *testing.T, file []byte, width, height byte) {
		checkFile(t, &w, file, shape(types.AnyMode, int(width), int(height)))
	})
}

func TestResizeKeepsAFlatColour(t *testing.T) {
	var w Workspace
	r := rand.New(rand.NewPCG(3, 4))
	side := func() int { return 1 + r.IntN(1<<r.IntN(9)) }
	for range 400 {
		flat := Picture{shape(types.ModeRGB, side(), side()), nil}
		flat.Pixels = bytes.Repeat([]byte{255, 1, 128}, flat.Width*flat.Height)
		mode, width, height := []types.ImageMode{types.ModeRGB, types.ModeRGBA, types.ModeRGB16}[r.IntN(3)], side(), side()
		got := w.Convert(w.Resize(w.Convert(flat, mode), width, height), types.ModeRGB)
		if !bytes.Equal(got.Pixels, bytes.Repeat(flat.Pixels[:3], width*height)) {
			t.Fatalf("%v as %s, to %d by %d", flat.ImageShape, mode, width, height)
		}
	}
}

func BenchmarkDecodeJPEG(b *testing.B) {
	var w Workspace
	var file bytes.Buffer
	noise := Picture{shape(types.ModeRGB, 200, 150), make([]byte, 3*200*150)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pixels)
	if err := jpeg.Encode(&file, w.export(w.Resize(noise, 640, 480), false, false), nil); err != nil {
		b.Fatal(err)
	}
	for name, want := range map[string]types.ImageShape{"full": {}, "scaled": shape(types.ModeRGB, 224, 224)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := w.Decode(file.Bytes(), want, true); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
