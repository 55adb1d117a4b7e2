package pyworker

import (
	"encoding/json"
	"errors"

	"github.com/tailrace-engine/tailrace/internal/function"
	"github.com/tailrace-engine/tailrace/internal/types"
)

// parcel is a function on its way to a [Host]. Both ends are one executable, so it needs no version.
type parcel struct {
	Crew      int64 // the same for each function of one instance
	Owner     Owner
	OwnerCode []byte
	Setting   Setting // without the interpreter and the environment, which are the machine's own

	Definition
	// These hide the definition's, whose JSON is for Python.
	Code   []byte
	Result types.Type
	State  *types.Type
}

// foreign returns what another machine needs to run the function.
func (f *Function) foreign() *function.Foreign {
	return &function.Foreign{Pack: f.pack, CPUs: f.crew.CPUs, GPUs: f.crew.GPUs}
}

func (f *Function) pack() ([]byte, error) {
	f.crew.pool.mu.Lock()
	setting := f.crew.pool.setting
	f.crew.pool.mu.Unlock()
	if setting == nil {
		return nil, errors.New("there is no Python to run it")
	}
	p := parcel{Crew: f.crew.id, Owner: f.crew.Owner, OwnerCode: f.crew.Code, Setting: *setting, Definition: f.Definition, Code: f.Code, Result: f.Result.Type}
	p.Setting.Python, p.Setting.Env = nil, nil
	if f.State != nil {
		p.State = &f.State.Type
	}
	return json.Marshal(p)
}
