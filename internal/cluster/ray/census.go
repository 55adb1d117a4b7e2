package ray

import (
	"cmp"
	"math"
	"slices"
)

// resources are as Ray counts them.
type resources struct{ CPUs, GPUs float64 }

func (r resources) plus(other resources, times float64) resources {
	return resources{r.CPUs + times*other.CPUs, r.GPUs + times*other.GPUs}
}

func (r resources) covers(other resources) bool { return r.CPUs >= other.CPUs && r.GPUs >= other.GPUs }

func (r resources) canWork() bool { return r.CPUs > 0 || r.GPUs > 0 }

// census is the cluster as Ray has it.
type census struct {
	Address     string // of the head
	Host        string // of the driver
	Machines    []machine
	Autoscaling struct {
		Groups []group
		Most   int // machines other than the head
	}
}

// machine is one of Ray's nodes.
type machine struct {
	ID, Host, Group string
	Head            bool
	Memory          int64 // that Ray leaves for tasks
	resources
}

// group is a kind of machine that the autoscaler can add.
type group struct {
	Name string
	Most int
	resources
}

// name tells apart machines with one address, by the end of the ID: the autoscaler's may begin alike.
func (m machine) name() string { return m.Host + "/" + m.ID[max(0, len(m.ID)-6):] }

func (c *census) scales() bool { return c.Autoscaling.Most > 0 && len(c.Autoscaling.Groups) > 0 }

// room returns how many machines could be added: of each group that has room, and in all.
func (c *census) room() (groups []group, slots int) {
	slots = c.Autoscaling.Most
	counts := map[string]int{}
	for _, m := range c.Machines {
		if !m.Head {
			slots--
			counts[m.Group]++
		}
	}
	for _, g := range c.Autoscaling.Groups {
		if g.Most = min(g.Most-counts[g.Name], slots); g.Most > 0 && g.canWork() {
			groups = append(groups, g)
		}
	}
	return groups, slots
}

// attainable returns as much of need as the autoscaler is sure to be able to give, whichever machines it chooses.
// Its second version ignores the whole of a request that it cannot meet.
func (c *census) attainable(need resources) resources {
	var total resources
	for _, m := range c.Machines {
		total = total.plus(resources{math.Floor(m.CPUs), math.Floor(m.GPUs)}, 1)
	}
	need = resources{math.Ceil(need.CPUs), math.Ceil(need.GPUs)}
	groups, slots := c.room()
	for _, of := range []func(resources) float64{func(r resources) float64 { return r.GPUs }, func(r resources) float64 { return r.CPUs }} {
		slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(of(a.resources), of(b.resources)) })
		for i := range groups {
			g := &groups[i]
			if lacking := of(need) - of(total); lacking > 0 && of(g.resources) > 0 {
				count := min(g.Most, slots, int(math.Ceil(lacking/of(g.resources))))
				g.Most, slots, total = g.Most-count, slots-count, total.plus(g.resources, float64(count))
			}
		}
	}
	return resources{math.Floor(min(need.CPUs, total.CPUs)), math.Floor(min(need.GPUs, total.GPUs))}
}
