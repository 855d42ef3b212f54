package inspect

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/tunedb/tunedb/internal/clc/instrument"
)

// overwrites matches the atomic functions that do not depend on what was there.
var overwrites = regexp.MustCompile(`^atom(ic)?_(xchg|exchange|store|init|flag_clear)`)

// A firstWrite is the first access of a work-group that gave a byte of local memory a value.
type firstWrite struct {
	group    int // plus one, so that the zero value is no write
	request  int32
	interval int32
	item     int32
	shared   bool // another work-item wrote it in the same interval
}

// An unwrittenRead counts a site's reads of local memory that nothing wrote, and keeps the first.
type unwrittenRead struct {
	count  int64
	at     Access
	buffer uint8
	offset int64
}

// unwrittenFindings finds reads of local memory that no work-item of the group has
// written. A write by another item between the same barriers makes a race instead.
func unwrittenFindings(r *Result) (all []Finding) {
	writes, reads := make([][]firstWrite, len(r.Buffers)), make([]unwrittenRead, len(r.Sites))
	for i, b := range r.Buffers {
		if b.Space == "local" && !b.HiddenWrites {
			writes[i] = make([]firstWrite, b.Bytes)
		}
	}
	bytesOf := func(site *instrument.Site, lane *Lane) []firstWrite {
		if site.Space != "local" || lane.OutOfBounds || lane.Value < 0 || lane.Value+int64(site.Bytes) > int64(len(writes[lane.Buffer])) {
			return nil
		}
		return writes[lane.Buffer][lane.Value:][:site.Bytes]
	}
	isWrite := make([]bool, len(r.Sites))
	for i, site := range r.Sites {
		isWrite[i] = site.Kind == instrument.Store || site.Kind == instrument.Atomic && overwrites.MatchString(site.Text)
	}
	for g, group := range r.Groups {
		for index, request := range group.Requests {
			for i := 0; i < len(request.Lanes) && isWrite[request.Site]; i++ {
				now := firstWrite{group: g + 1, request: int32(index), interval: int32(request.Interval), item: request.Lanes[i].Item}
				for at, bytes := 0, bytesOf(&r.Sites[request.Site], &request.Lanes[i]); at < len(bytes); at++ {
					bytes[at].add(now)
				}
			}
		}
		whole := r.wholeIntervals(group)
		for index, request := range group.Requests {
			site := &r.Sites[request.Site]
			for i := 0; i < len(request.Lanes) && !isWrite[request.Site] && request.Interval < whole; i++ {
				lane := &request.Lanes[i]
				now := firstWrite{group: g + 1, request: int32(index), interval: int32(request.Interval), item: lane.Item}
				if offset := firstUnwritten(bytesOf(site, lane), now, site.HasHoles); offset >= 0 {
					lane.Unwritten = true
					if reads[request.Site].count++; reads[request.Site].count == 1 {
						reads[request.Site] = unwrittenRead{1, Access{g, index, int(lane.Item)}, lane.Buffer, lane.Value + int64(offset)}
					}
				}
			}
		}
	}
	for site, read := range reads {
		if read.count > 0 {
			all = append(all, r.describeUnwritten(site, read))
		}
	}
	return all
}

func (w *firstWrite) add(now firstWrite) {
	if w.group != now.group {
		*w = now
	} else if w.interval == now.interval && w.item != now.item {
		w.shared = true
	}
}

// firstUnwritten returns the first byte of a read that has no value, or -1. A
// type with holes, such as a padded struct, has a value if any of its bytes has.
func firstUnwritten(bytes []firstWrite, read firstWrite, hasHoles bool) int {
	first := -1
	for i, w := range bytes {
		written := w.group == read.group && (w.request < read.request || w.interval == read.interval && (w.shared || w.item != read.item))
		if written && hasHoles {
			return -1
		} else if !written && first < 0 {
			first = i
		}
	}
	return first
}

// wholeIntervals returns how many intervals between barriers the trace holds for every warp of a group.
func (r *Result) wholeIntervals(g Group) int {
	if !r.Sampling.Truncated {
		return math.MaxInt
	}
	reached := make([]int, (r.Local.Items()+r.Lanes-1)/r.Lanes)
	for _, request := range g.Requests {
		reached[request.Warp] = request.Interval
	}
	return slices.Min(reached)
}

func (r *Result) describeUnwritten(site int, read unwrittenRead) Finding {
	b, s, f := r.Buffers[read.buffer], r.Sites[site], r.newFinding(Uninitialized, site)
	f.Count, f.Buffer, f.Rivals = read.count, b.Name, []Access{read.at}
	f.Message = fmt.Sprintf("the %s %s by local id %s reads element %d of %s, which no work-item of its group has written",
		s.Kind, s.Text, r.describeID(unflatten(read.at.Item, r.Local)), read.offset/int64(b.ElemBytes), b.Name)
	f.Cure = "Fill all of it before the barrier, in a loop if the group may be smaller than the array. Local memory holds what earlier groups left."
	return f
}
