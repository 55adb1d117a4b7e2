// Command ceilings measures two speeds that a scan cannot pass: that of reading memory, and that of
// decompressing the pages of some columns of a Parquet file, which must be Snappy's.
//
//	ceilings THREADS FILE COLUMN...
//
// It prints a line of JSON: the bytes of those pages once decompressed, and both speeds in bytes a second.
package main

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	spec "github.com/parquet-go/parquet-go/format"
	"golang.org/x/sync/errgroup"

	"github.com/tailrace-engine/tailrace/internal/kernel"
)

const (
	memorySize = 1 << 30 // far more than a processor's caches hold
	blockSize  = 4 << 20
	rounds     = 5
)

type page struct {
	compressed []byte
	size       int
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "ceilings:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) < 3 {
		return errors.New("usage: ceilings THREADS FILE COLUMN [COLUMN]")
	}
	threads, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	pages, err := readPages(args[1], args[2:])
	if err != nil {
		return err
	}
	size, codec, err := decompress(pages, threads)
	if err != nil {
		return err
	}
	memory, err := readMemory(threads)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(map[string]float64{
		"bytes": float64(size), "codec": float64(size) / codec.Seconds(), "memory": memorySize / memory.Seconds(),
	})
}

func readPages(path string, columns []string) ([]page, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file spec.FileMetaData
	footerEnd := len(data) - 8 // its length and the magic number follow
	footer := data[footerEnd-int(binary.LittleEndian.Uint32(data[footerEnd:])) : footerEnd]
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), footer, &file); err != nil {
		return nil, err
	}
	var pages []page
	for _, group := range file.RowGroups {
		for _, chunk := range group.Columns {
			meta := chunk.MetaData
			if !slices.Contains(columns, meta.PathInSchema[0]) {
				continue
			}
			start := meta.DataPageOffset
			if meta.DictionaryPageOffset > 0 {
				start = meta.DictionaryPageOffset
			}
			for rest := bytes.NewBuffer(data[start:][:meta.TotalCompressedSize]); rest.Len() > 0; {
				var header spec.PageHeader
				if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(rest)).Decode(&header); err != nil {
					return nil, err
				}
				pages = append(pages, page{rest.Next(int(header.CompressedPageSize)), int(header.UncompressedPageSize)})
			}
		}
	}
	return pages, nil
}

func decompress(pages []page, threads int) (size int, took time.Duration, err error) {
	for _, p := range pages {
		size += p.size
	}
	buffers := make([][]byte, threads)
	took, err = fastest(threads, len(pages), func(thread, task int) error {
		p := pages[task]
		buffers[thread] = slices.Grow(buffers[thread], p.size)
		if !kernel.Unsnappy(buffers[thread][:p.size], p.compressed) {
			return errors.New("a page is not one Snappy block")
		}
		return nil
	})
	return size, took, err
}

// readMemory times a search for an absent byte, which the standard library does with vector loads.
func readMemory(threads int) (time.Duration, error) {
	memory := bytes.Repeat([]byte{1}, memorySize) // untouched pages would all be the same page of zeros
	return fastest(threads, memorySize/blockSize, func(_, task int) error {
		if bytes.IndexByte(memory[task*blockSize:][:blockSize], 0) >= 0 {
			return errors.New("the search ended early")
		}
		return nil
	})
}

// fastest shares tasks among threads, and returns the time of the best round.
func fastest(threads, tasks int, do func(thread, task int) error) (time.Duration, error) {
	best := time.Duration(math.MaxInt64)
	for range rounds {
		var group errgroup.Group
		var taken atomic.Int64
		start := time.Now()
		for thread := range threads {
			group.Go(func() (err error) {
				for task := int(taken.Add(1)); task <= tasks && err == nil; task = int(taken.Add(1)) {
					err = do(thread, task-1)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return 0, err
		}
		best = min(best, time.Since(start))
	}
	return best, nil
}
