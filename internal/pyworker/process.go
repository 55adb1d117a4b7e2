package pyworker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/wire"
)

const (
	// grace is how long a worker has to finish a call that is no longer wanted, or to exit, before it is killed.
	grace = time.Second
	// lastWordsBytes is how much of a worker's standard error is kept, to explain its death.
	lastWordsBytes = 4096
)

// process is a running worker. Its methods may be called from any goroutine.
type process struct {
	conn  *wire.Conn
	input *os.File
	kill  context.CancelFunc
	gone  chan struct{} // closed once it has exited and all that it said has been read
	death error         // set by then
	up    atomic.Bool   // Python has started

	mu        sync.Mutex
	calls     map[int64]*call
	lastCall  int64
	lastWords []byte
}

// call is a request that has not been answered.
type call struct {
	ctx     context.Context
	started bool // the user's code may have run
	replies chan reply
}

type reply struct {
	Call    int64
	Started bool
	Notice  string              // its kind
	Raised  string              // the message
	Payload json.RawMessage     // of either
	Bad     []function.BadValue // the rows that became NULL
	body    []byte
	from    *wire.Conn
}

// died is the error of a call whose worker exited.
type died struct {
	error
	started bool
}

// start runs a worker, and calls exited once it has gone.
func start(python string, env []string, exited func()) (*process, error) {
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close() //nolint:errcheck // the worker has its own
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer stdout.Close() //nolint:errcheck // likewise
	ctx, kill := context.WithCancel(context.Background())
	p := &process{conn: wire.NewConn(pipes{output, input}), input: input, kill: kill, gone: make(chan struct{}), calls: map[int64]*call{}}
	command := exec.CommandContext(ctx, python, "-P", "-X", "faulthandler", "-m", "tailrace.udf._worker")
	command.Env, command.Stdin, command.Stdout, command.Stderr = env, stdin, stdout, p
	command.WaitDelay = grace // its children may hold its pipes
	confine(command, input, output)
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // Linux kills the worker when the thread that started it ends
		defer runtime.UnlockOSThread()
		err := command.Start()
		if started <- err; err == nil {
			p.watch(command, output)
			exited()
		}
	}()
	if err := <-started; err != nil {
		kill()
		return nil, errors.Join(fmt.Errorf("cannot start a Python worker: %w", err), input.Close(), output.Close())
	}
	return p, nil
}

type pipes struct{ from, to *os.File }

func (p pipes) Read(b []byte) (int, error)  { return p.from.Read(b) }
func (p pipes) Write(b []byte) (int, error) { return p.to.Write(b) }

// watch reads what the worker says until it has exited.
func (p *process) watch(command *exec.Cmd, output *os.File) {
	read := make(chan struct{})
	go func() {
		defer close(read)
		err := p.skipToGreeting(output)
		for p.up.Store(true); err == nil; {
			err = p.receive()
		}
		p.stop()
	}()
	_ = command.Wait() // its state tells how it ended
	_ = command.Cancel()
	select {
	case <-read:
	case <-time.After(grace):
	}
	_, _ = p.input.Close(), output.Close()
	<-read
	p.mu.Lock()
	defer p.mu.Unlock()
	p.death = fmt.Errorf("its Python worker died (%s)", command.ProcessState)
	if words := bytes.TrimSpace(p.lastWords); len(words) > 0 {
		p.death = fmt.Errorf("%w after writing:\n%s", p.death, strings.ToValidUTF8(string(words), "?"))
	} else if strings.Contains(p.death.Error(), "killed") {
		p.death = fmt.Errorf("%w, as when the machine runs out of memory", p.death)
	}
	close(p.gone)
}

// skipToGreeting reads up to the zero byte before the first message. Python's start-up files may print.
func (p *process) skipToGreeting(output *os.File) error {
	var printed []byte
	for next := make([]byte, 1); ; printed = append(printed, next...) {
		if _, err := output.Read(next); err != nil || next[0] == 0 {
			if len(printed) > 0 {
				_, _ = p.Write(printed)
			}
			return err
		}
	}
}

func (p *process) receive() error {
	message, err := p.conn.Receive()
	if err != nil {
		return err
	}
	if len(message.Body) == 0 {
		p.conn.Recycle(message.Body) // it has taken a spare one
		message.Body = nil
	}
	r := reply{body: message.Body, from: p.conn}
	if err := json.Unmarshal(message.Header, &r); err != nil {
		return err
	}
	if r.Notice != "" {
		p.tell(r.Call, r.Notice, r.Payload)
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch c := p.calls[r.Call]; {
	case c == nil:
	case r.Started:
		c.started = true
	default:
		delete(p.calls, r.Call)
		c.replies <- r
	}
	return nil
}

// tell passes a notice to whoever made a call, or else any call. With nobody to listen, text goes to standard error.
func (p *process) tell(id int64, kind string, payload json.RawMessage) {
	p.mu.Lock()
	c := p.calls[id]
	for _, other := range p.calls {
		if c == nil {
			c = other
		}
	}
	p.mu.Unlock()
	if c != nil && wire.Notify(c.ctx, kind, payload) {
		return
	}
	var written struct{ Text string }
	if json.Unmarshal(payload, &written) == nil {
		_, _ = os.Stderr.WriteString(written.Text)
	}
}

// Write takes the worker's standard error, where all goes that does not pass through Python's own streams.
func (p *process) Write(text []byte) (int, error) {
	p.mu.Lock()
	p.lastWords = append(p.lastWords, text...)
	p.lastWords = p.lastWords[max(0, len(p.lastWords)-lastWordsBytes):]
	p.mu.Unlock()
	payload, err := json.Marshal(map[string]string{"stream": "stderr", "text": string(text)})
	p.tell(0, "output", payload)
	return len(text), err
}

// ask makes a call, of which send writes the messages, and waits for its reply or the worker's death. If ctx ends
// first, the worker is asked to give the call up, and killed if it does not.
func (p *process) ask(ctx context.Context, send func(id int64) error) (reply, error) {
	c := &call{ctx: ctx, replies: make(chan reply, 1)}
	p.mu.Lock()
	p.lastCall++
	id := p.lastCall
	p.calls[id] = c
	p.mu.Unlock()
	answered := make(chan struct{})
	defer close(answered)
	defer context.AfterFunc(ctx, func() {
		defer time.AfterFunc(grace, p.kill).Stop()
		_ = p.conn.Send(map[string]int64{"cancel": id})
		<-answered
	})()
	if send(id) != nil {
		p.stop()
	}
	select {
	case r := <-c.replies:
		return r, nil
	case <-p.gone:
		if len(c.replies) > 0 {
			return <-c.replies, nil
		}
		return reply{}, died{p.death, c.started}
	}
}

// stop has the worker exit, in its own way if that is quick.
func (p *process) stop() {
	_ = p.input.Close()
	time.AfterFunc(grace, p.kill)
}
