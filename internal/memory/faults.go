package memory

// Step is something that a test can make fail.
type Step uint8

// The steps.
const (
	Request    Step = iota // a call of Fits, Room, Short or Require
	SpillWrite             // of one piece of data
	SpillRead
)

// InjectFaults has fail called before each step, from any goroutine. An error from it refuses a request, and is
// the reason why a read or write fails. Call it while no query runs.
func (p *Pool) InjectFaults(fail func(Step) error) { p.fail = fail }

func (p *Pool) fault(step Step) error {
	if p.fail == nil {
		return nil
	}
	return p.fail(step)
}
