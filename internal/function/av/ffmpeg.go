// Package av declares the functions of audio and video, which run an installed ffmpeg.
//
// ffmpeg is only ever given the absolute path of a local file, behind "file:", and may use no other protocol, and no
// format that names other files, as a playlist does. A remote file is first copied to disk by package storage.
package av

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailrace-engine/tailrace/internal/function/transfer"
	"github.com/tailrace-engine/tailrace/internal/storage"
)

// containers is the formats that hold all of their data, by ffmpeg's names.
const containers = "aac,ac3,aiff,amr,ape,apng,asf,au,avi,caf,eac3,flac,flv,gif,h264,hevc,ivf,matroska,mov,mp3,mpeg,mpegts,mxf,nistsphere,ogg,w64,wav,wv,yuv4mpegpipe"

// Input is a file on this machine's disk.
type Input struct {
	path   string
	copied bool
}

// NewInput returns the file at a path if that is local, and otherwise a copy of contents. It must be closed.
func NewInput(path string, contents io.Reader) (Input, error) {
	if path = storage.Resolve(path); path != "" && !(storage.File{Path: path}).Remote() && !storage.IsStdin(path) {
		absolute, err := filepath.Abs(path)
		return Input{path: absolute}, err
	}
	copied, err := os.CreateTemp("", "tailrace-media-")
	if err != nil {
		return Input{}, transfer.Fatal{Err: err}
	}
	in := Input{copied.Name(), true}
	_, err = io.Copy(copied, contents)
	if err = errors.Join(err, copied.Close()); err != nil {
		in.Close()
	}
	return in, err
}

// Close removes the copy, if there is one.
func (in Input) Close() {
	if in.copied {
		_ = os.Remove(in.path) // at worst it is left among the temporary files
	}
}

// use has a reference's file on disk for the time of a call.
func use(ctx context.Context, r transfer.Reference, f func(Input) error) error {
	return r.Use(ctx, func(file *storage.Single) error {
		if r.Position != nil || r.Size != nil {
			r.URL = ""
		}
		in, err := NewInput(r.URL, file)
		if err != nil {
			return err
		}
		defer in.Close()
		return f(in)
	})
}

// process is ffmpeg or ffprobe at work on one input.
type process struct {
	*bufio.Reader // its output
	command       *exec.Cmd
	cancel        context.CancelFunc
	logged        chan struct{} // closed at the end of its log
	complaint     string        // the first error in that
}

// start runs a program, and hands each line of its log to note, if there is one. It must be stopped.
func (in Input) start(ctx context.Context, program string, note func(ctx context.Context, line string), args ...string) (*process, error) {
	ctx, cancel := context.WithCancel(ctx)
	source := "file:" + in.path
	args = slices.Concat([]string{"-hide_banner", "-loglevel", "repeat+level+info", "-protocol_whitelist", "file", "-format_whitelist", containers, "-i", source}, args)
	p := &process{command: exec.CommandContext(ctx, program, args...), cancel: cancel, logged: make(chan struct{})}
	p.command.Env = append(os.Environ(), "AV_LOG_FORCE_NOCOLOR=1")
	output, outputErr := p.command.StdoutPipe()
	log, logErr := p.command.StderrPipe()
	if err := errors.Join(outputErr, logErr, p.command.Start()); err != nil {
		cancel()
		if errors.Is(err, exec.ErrNotFound) {
			err = fmt.Errorf("%s is not on the PATH: install ffmpeg, as with `apt install ffmpeg`, `brew install ffmpeg` or `conda install ffmpeg`", program)
		}
		return nil, transfer.Fatal{Err: err}
	}
	p.Reader = bufio.NewReader(output)
	go func() {
		defer close(p.logged)
		lines := bufio.NewReader(log)
		for line, _, err := lines.ReadLine(); err == nil; line, _, err = lines.ReadLine() {
			for _, level := range []string{"[error] ", "[fatal] "} {
				if _, text, found := strings.Cut(string(line), level); found && p.complaint == "" {
					p.complaint = strings.TrimPrefix(text, source+": ")
				}
			}
			if note != nil {
				note(ctx, string(line))
			}
		}
	}()
	return p, nil
}

// wait follows the end of the output, and reports whether the program succeeded.
func (p *process) wait() error {
	<-p.logged
	if err := p.command.Wait(); err != nil {
		if strings.Contains(p.complaint, "whitelist") {
			return errors.New("it is a playlist, an image or a rare format, and not audio or video that can be read")
		}
		return fmt.Errorf("ffmpeg cannot read it: %s", cmp.Or(p.complaint, err.Error()))
	}
	return nil
}

// stop ends the program, if it is still running.
func (p *process) stop() {
	p.cancel()
	_ = p.wait() // it was killed, or has been waited for
}
