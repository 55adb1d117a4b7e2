// Command slows3 serves files from an S3 server on the loopback interface, behind a proxy that delays every request.
//
//	slows3 WEED DELAY
//
// It prints, as a line of JSON, the environment variables that lead to the server. Then, for each path on a
// line of its standard input, it uploads that file and prints its URL. It stops at the end of its input.
package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/tailrace-engine/tailrace/internal/storage/storagetest"
)

func main() {
	signal.Ignore(os.Interrupt) // the input ends then too, which leaves time to clear up
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "slows3:", err)
		os.Exit(1)
	}
}

func run(args []string) (err error) {
	if len(args) != 2 {
		return errors.New("give the path of SeaweedFS's weed, and a delay such as 30ms")
	}
	delay, err := time.ParseDuration(args[1])
	if err != nil {
		return err
	}
	directory, err := os.MkdirTemp("", "slows3-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(directory)) }()
	bucket, err := storagetest.StartS3(args[0], directory)
	if err != nil {
		return err
	}
	defer bucket.Close()
	bucket.Proxy.SetDelay(delay)
	if err := json.NewEncoder(os.Stdout).Encode(bucket.Environment()); err != nil {
		return err
	}
	paths := bufio.NewScanner(os.Stdin)
	for number := 0; paths.Scan(); number++ {
		key := fmt.Sprintf("%d/%s", number, filepath.Base(paths.Text()))
		if err := bucket.Upload(context.Background(), key, paths.Text()); err != nil {
			return err
		}
		fmt.Println(bucket.URL + "/" + key)
	}
	return paths.Err()
}
