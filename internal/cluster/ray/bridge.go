package ray

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

//go:embed bridge.py
var bridgeSource string

const (
	// bootstrap runs the first line of input. The working directory is taken off the path, as it may hold a ray.py.
	bootstrap = "import sys; sys.path[:] = filter(None, sys.path); import json; exec(json.loads(sys.stdin.readline()))"
	// exitTime is longer than the bridge gives itself.
	exitTime = 20 * time.Second
	// lastWordsBytes is how much of the bridge's standard error is kept, to explain its death.
	lastWordsBytes = 2048
)

// job is the bridge's second line of input.
type job struct {
	Address, Executable, Platform string
	RuntimeEnv                    json.RawMessage
}

// order is each line after that. It is one of three kinds.
type order struct {
	Start      string      `json:",omitempty"` // names a new run of a worker
	On         string      `json:",omitempty"` // the machine's ID
	Assignment *assignment `json:",omitempty"`

	Stop string `json:",omitempty"`

	Request *resources `json:",omitempty"` // the least that the autoscaler is to keep, in whole numbers
}

// event is a line of the bridge's output.
type event struct {
	Cluster *census // at first, and when it has changed

	Run      string
	Up       *greeting
	Down     string // why; the run's last event
	Hopeless bool   // another run there would fail too

	Failed string // the bridge's last event
}

// bridge is a running bridge.py. It ends when its input does, and so however this process dies.
type bridge struct {
	command   *exec.Cmd
	kill      context.CancelFunc
	input     io.WriteCloser
	output    *json.Decoder
	lastWords []byte
}

func defaultPython() string { return cmp.Or(os.Getenv("TAILRACE_PYTHON"), "python3") }

func startBridge(options Options) (_ *bridge, err error) {
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(context.Background())
	python := cmp.Or(options.Python, defaultPython())
	b := &bridge{command: exec.CommandContext(ctx, python, "-c", bootstrap), kill: kill}
	b.command.Env, b.command.Stderr, b.command.SysProcAttr = options.Env, b, ownGroup()
	b.command.WaitDelay = time.Second // a Ray that it has started holds its standard error
	b.input, err = b.command.StdinPipe()
	output, outputErr := b.command.StdoutPipe()
	if err = errors.Join(err, outputErr); err == nil {
		err = b.command.Start()
	}
	if err != nil {
		kill()
		return nil, fmt.Errorf("it takes a Python that has Ray, on the PATH or in TAILRACE_PYTHON: %w", err)
	}
	b.output = json.NewDecoder(output)
	b.send(bridgeSource)
	b.send(job{options.Address, executable, runtime.GOOS + "/" + runtime.GOARCH, options.RuntimeEnv})
	return b, nil
}

// send ignores a failure, which means that the bridge has died: listen says why.
func (b *bridge) send(message any) { _ = json.NewEncoder(b.input).Encode(message) }

// Write takes the bridge's standard error.
func (b *bridge) Write(text []byte) (int, error) {
	b.lastWords = append(b.lastWords, text...)
	b.lastWords = b.lastWords[max(0, len(b.lastWords)-lastWordsBytes):]
	return len(text), nil
}

// listen passes on events until the bridge has exited, and returns why it did.
func (b *bridge) listen(handle func(event)) error {
	defer b.kill()
	var e event
	for ; b.output.Decode(&e) == nil && e.Failed == ""; e = (event{}) {
		handle(e)
	}
	b.stop()
	_ = b.command.Wait() // its state tells how it ended
	if e.Failed != "" {
		return errors.New(e.Failed)
	}
	words := strings.ToValidUTF8(string(bytes.TrimSpace(b.lastWords)), "?")
	return errors.New(strings.TrimSpace(fmt.Sprintf("its Python ended (%s)\n%s", b.command.ProcessState, words)))
}

func (b *bridge) stop() {
	_ = b.input.Close()
	time.AfterFunc(exitTime, b.kill)
}
