package stage

import (
	"math"

	"github.com/tailrace-engine/tailrace/internal/cluster/schedule"
	"github.com/tailrace-engine/tailrace/internal/cluster/task"
)

// lead is a leaf whose rows can be shared among tasks.
type lead interface {
	// size returns its bytes, and how many things it is most simply cut into.
	size(x *part) (bytes int64, units int)
	// cut returns about so many shares, and at least one.
	cut(x *part, tasks int) []task.Task
}

const (
	// A task has at least leastTask bytes, as a smaller one is mostly overhead. It has about usualTask, which is soon
	// run again, until there are mostWaves for each lane. Past that, more would only cut a shuffle into crumbs.
	leastTask, usualTask, mostWaves = 4 << 20, 256 << 20, 32
	// A task is broadcastTimes as large as what is broadcast to it. Indexing a byte of that costs as much as scanning twenty.
	broadcastTimes = 128
	// Calls take times that cannot be foreseen, so a costly stage has several tasks for each lane, whatever its bytes.
	leastCostlyWaves, mostCostlyWaves = 4, 64
	// A task's input is read in splits of leastPiece bytes or more, and at most mostPieces of them.
	leastPiece, mostPieces = 1 << 20, 32
	fineTasks              = 3
)

// share returns a part's tasks, as they would be if it ended here.
func (p *planner) share(x *part) []task.Task {
	if x.lead == nil {
		return []task.Task{{}}
	}
	bytes, units := x.lead.size(x)
	usual := int64(usualTask)
	if _, ok := x.lead.(partitions); ok { // what reads them holds them
		usual = min(usual, p.Memory/8)
	}
	usual = max(usual, broadcastTimes*x.broadcast) * int64(p.Lanes)
	tasks := min(int((bytes+usual-1)/usual), mostWaves) * p.Lanes
	switch {
	case p.Fine:
		tasks = max(tasks, fineTasks)
	case x.costly:
		tasks = min(max(units, leastCostlyWaves*p.Lanes), mostCostlyWaves*p.Lanes)
	default:
		tasks = min(tasks, int(bytes/leastTask))
	}
	return x.lead.cut(x, max(tasks, 1))
}

// evenly cuts things of the given sizes into at most so many runs of about equal size, and at least one.
func evenly(sizes []int64, runs int) (spans []task.Span) {
	left, from := sum(sizes), 0
	for ; runs > 1 && from < len(sizes) && left > 0; runs-- {
		to, size := from, int64(0)
		for ; to < len(sizes) && (size == 0 || size+sizes[to]/2 <= left/int64(runs)); to++ {
			size += sizes[to]
		}
		spans, from, left = append(spans, task.Span{From: from, To: to}), to, left-size
	}
	if last := len(spans) - 1; last >= 0 && left == 0 {
		spans[last].To = len(sizes)
		return spans
	}
	return append(spans, task.Span{From: from, To: len(sizes)})
}

func sum(numbers []int64) (total int64) {
	for _, n := range numbers {
		total += n
	}
	return total
}

// within cuts a span of things into splits that are worth a thread.
func within(sizes []int64, span task.Span) []task.Span {
	sizes = sizes[span.From:span.To]
	spans := evenly(sizes, int(min(sum(sizes)/leastPiece, mostPieces)))
	for i := range spans {
		spans[i] = task.Span{From: span.From + spans[i].From, To: span.From + spans[i].To}
	}
	return spans
}

// splits leads with a scan.
type splits struct {
	rows     []int64
	rowBytes int64
	// sliceable says that a split can be cut into runs of rows, by tasks that each skip those before their own.
	sliceable bool
}

func (s splits) size(*part) (int64, int) { return sum(s.rows) * s.rowBytes, len(s.rows) }

func (s splits) cut(x *part, tasks int) (shares []task.Task) {
	const leastSlice = 4
	total, first := sum(s.rows), int64(0)
	for _, span := range evenly(s.rows, tasks) {
		rows, slices := sum(s.rows[span.From:span.To]), int64(1)
		if x.costly && s.sliceable && span.Len() == 1 && total > 0 {
			slices = max(min((rows*int64(tasks)+total/2)/total, rows/leastSlice), 1)
		}
		for i := range slices {
			share := task.Task{Splits: span, Skip: rows * i / slices, Take: rows*(i+1)/slices - rows*i/slices}
			if share.FirstRow = first + share.Skip; slices == 1 {
				share.Take = 0
			} else if i == slices-1 { // the rows may be an estimate
				share.Take = math.MaxInt64 - share.Skip
			}
			shares = append(shares, share)
		}
		first += rows
	}
	return shares
}

// allPartitions stands for all of a file, which may have more of them if it is made again.
var allPartitions = task.Span{To: math.MaxInt32}

// kept leads with the files of a stage that kept its rows. Only fine ones are cut among tasks.
type kept struct{ *Stage }

func (k kept) size(*part) (int64, int) { return k.Bytes, len(k.Results) }

func (k kept) cut(_ *part, tasks int) (shares []task.Task) {
	var runs []task.Piece
	var sizes, rows []int64
	for number, r := range k.Results {
		each := task.Span{From: number, To: number + 1}
		if !k.Output.Fine || len(r.Sizes) == 0 {
			runs, sizes, rows = append(runs, task.Piece{Maps: each, Partitions: allPartitions}), append(sizes, r.Bytes), append(rows, r.Rows)
			continue
		}
		for run, size := range r.Sizes {
			runs, sizes, rows = append(runs, task.Piece{Maps: each, Partitions: task.Span{From: run, To: run + 1}}), append(sizes, size), append(rows, 0)
		}
		runs[len(runs)-1].Partitions.To = allPartitions.To
	}
	var first int64
	for _, span := range evenly(sizes, tasks) {
		share := task.Task{FirstRow: first}
		for _, piece := range merged(runs[span.From:span.To]) {
			share.Pieces = append(share.Pieces, k.inSplits(piece)...)
		}
		shares, first = append(shares, share), first+sum(rows[span.From:span.To])
	}
	return shares
}

// merged joins the runs of each file.
func merged(runs []task.Piece) (pieces []task.Piece) {
	for _, run := range runs {
		if last := len(pieces) - 1; last >= 0 && pieces[last].Maps == run.Maps {
			pieces[last].Partitions.To = run.Partitions.To
		} else {
			pieces = append(pieces, run)
		}
	}
	return pieces
}

// inSplits cuts some runs of one file for threads to share.
func (k kept) inSplits(piece task.Piece) (pieces []task.Piece) {
	sizes := k.Results[piece.Maps.From].Sizes
	for _, span := range within(sizes, task.Span{From: piece.Partitions.From, To: min(piece.Partitions.To, len(sizes))}) {
		pieces = append(pieces, task.Piece{Maps: piece.Maps, Partitions: span})
	}
	pieces[len(pieces)-1].Partitions.To = piece.Partitions.To
	return pieces
}

// trailing leads with the files of a stage that has not run yet, one for each task.
type trailing struct{ *Stage }

func (t trailing) size(*part) (int64, int) { return 0, t.Tasks }

func (t trailing) cut(*part, int) []task.Task {
	shares := make([]task.Task, t.Tasks)
	for i := range shares {
		shares[i].Pieces = []task.Piece{{Maps: task.Span{From: i, To: i + 1}, Partitions: allPartitions}}
	}
	return shares
}

// partitions leads with a shuffle. Small partitions go to one task, and one that is much too large is cut by its maps.
type partitions struct{ *Stage }

func (s partitions) size(x *part) (int64, int) { return sum(s.sizes(x)), len(s.Sizes) }

func (s partitions) sizes(x *part) []int64 {
	sizes := append([]int64(nil), s.Sizes...)
	for _, follower := range x.followers {
		for i, size := range follower.Sizes {
			sizes[i] += size
		}
	}
	return sizes
}

func (s partitions) cut(x *part, tasks int) (shares []task.Task) {
	const skewed = 2 // times the size of a task
	maps, sizes := task.Span{To: len(s.Results)}, s.sizes(x)
	if x.chosen {
		for i := range sizes {
			shares = append(shares, task.Task{Pieces: []task.Piece{{Maps: maps, Partitions: task.Span{From: i, To: i + 1}}}})
		}
		return shares
	}
	usual := max(sum(sizes)/int64(tasks), 1)
	cuts := make([]int, len(sizes))
	for i, size := range s.Sizes {
		// Each cut reads all that follows the partition, so that must be its smaller side.
		if x.divisible && maps.Len() > 1 && size >= usual && size > skewed*(sizes[i]-size) {
			cuts[i] = int(min(skewed*size/usual, int64(maps.Len())))
		}
	}
	for from := 0; from < len(sizes); {
		to := from
		for to < len(sizes) && cuts[to] == 0 {
			to++
		}
		if to > from {
			for _, span := range evenly(sizes[from:to], int((sum(sizes[from:to])+usual/2)/usual)) {
				shares = append(shares, task.Task{Pieces: s.inSplits(sizes, task.Span{From: from + span.From, To: from + span.To})})
			}
		}
		if from = to + 1; to < len(sizes) {
			for _, some := range evenly(s.mapSizes(), cuts[to]) {
				shares = append(shares, task.Task{Pieces: []task.Piece{{Maps: some, Partitions: task.Span{From: to, To: to + 1}}}})
			}
		}
	}
	return shares
}

func (s partitions) mapSizes() []int64 {
	sizes := make([]int64, len(s.Results))
	for i, r := range s.Results {
		sizes[i] = r.Bytes
	}
	return sizes
}

// inSplits cuts a task's partitions for threads to share. A sort can take them by maps, which reads each file in one piece.
func (s partitions) inSplits(sizes []int64, span task.Span) (pieces []task.Piece) {
	if wanted := int(min(sum(sizes[span.From:span.To])/leastPiece, schedule.MaxThreads)); s.Output.Kind == task.Range && len(s.Results) >= wanted {
		for _, maps := range evenly(s.mapSizes(), wanted) {
			pieces = append(pieces, task.Piece{Maps: maps, Partitions: span})
		}
		return pieces
	}
	for _, some := range within(sizes, span) {
		pieces = append(pieces, task.Piece{Maps: task.Span{To: len(s.Results)}, Partitions: some})
	}
	return pieces
}

// pending leads with the splits that a resumable job has left to do.
type pending int

func (n pending) size(*part) (int64, int) { return int64(n) * usualTask, int(n) }

func (n pending) cut(_ *part, tasks int) (shares []task.Task) {
	tasks = max(min(tasks, int(n)), 1)
	for i := range tasks {
		shares = append(shares, task.Task{Splits: task.Span{From: int(n) * i / tasks, To: int(n) * (i + 1) / tasks}})
	}
	return shares
}
