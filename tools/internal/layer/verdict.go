package layer

import (
	"github.com/tunedb/tunedb/internal/clc/proof"
)

// A Reach says which launches the user lets a [Tuning] change.
type Reach struct {
	// OptedIn names the kernels for which the user vouches that any size is right.
	OptedIn []string
	// KeepSizes leaves a launch alone if the program gives its size, unless its kernel is opted in.
	KeepSizes bool
	// NoRewrites ignores what "tunedb optimize" has stored.
	NoRewrites bool
}

// A Verdict says whether the work-group size can change a kernel's results.
type Verdict struct {
	// Verdict is "free", "free if NULL" (the program's own size must stay),
	// "bound", "unsure" or "opted in".
	Verdict string `json:"verdict,omitempty"`
	Reason  string `json:"reason,omitempty"` // why it is not free, with the place that decided
	File    string `json:"file,omitempty"`   // a header, or empty for the program's source
	Line    int    `json:"line,omitempty"`
}

// VerdictOf puts a proof's result in the words of the summary.
func VerdictOf(v proof.Verdict) Verdict {
	worded := Verdict{Verdict: "bound", Reason: v.String(), File: v.File, Line: v.Line}
	switch {
	case v.Freedom == proof.Free:
		return Verdict{Verdict: "free"}
	case v.Freedom == proof.FreeIfNull:
		worded.Verdict = "free if NULL"
	case v.Unsure:
		worded.Verdict = "unsure"
	}
	return worded
}

// Sentence says what the verdict means for "tunedb run".
func (v Verdict) Sentence() string {
	switch v.Verdict {
	case "free":
		return "free: any size gives the same results, so run may change it"
	case "free if NULL":
		return "free if NULL: run keeps a size that the program gives, since " + v.Reason
	}
	return v.Verdict + ": run leaves it alone, since " + v.Reason
}

// A permit says which of a kernel's launches may get another size.
type permit struct {
	Verdict
	flags   uint64 // tuneNull and tuneGiven
	uniform bool   // a size must divide the grid, even where the driver does not demand it
}

func (p *permit) covers(given bool) bool {
	return given && p.flags&tuneGiven != 0 || !given && p.flags&tuneNull != 0
}

// permitFor decides on a site. The driver's word on local memory outweighs the
// source's, and the user's word outweighs all but memory that was sized for one group.
func permitFor(s *site, optedIn, keepSizes bool) permit {
	v := proof.Verdict{Unsure: true, Reason: s.program.lack}
	if s.program.lack == "" {
		v = s.program.proof().Verdict(s.name)
	}
	p := permit{Verdict: VerdictOf(v), uniform: v.Uniform || v.Freedom == proof.Bound}
	switch {
	case !s.kernel.RequiredSize.IsZero():
		p.Verdict = Verdict{Verdict: "bound", Reason: "it requires its size"}
	case v.UsesLocal || s.program.lack == lackBuild:
	case s.kernel.LocalMemBytes >= leastLocalMem:
		p.Verdict = Verdict{Verdict: "bound", Reason: "the driver says that it uses local memory"}
	case optedIn:
		p.flags = tuneNull | tuneGiven
		if v.Freedom != proof.Free {
			p.Verdict.Verdict = "opted in"
		}
	case v.Freedom == proof.Free && !keepSizes:
		p.flags = tuneNull | tuneGiven
	case v.Freedom != proof.Bound:
		p.flags = tuneNull
	}
	return p
}

// whyLeftAlone explains the launches that kept the program's size.
func (p *permit) whyLeftAlone() string {
	switch {
	case p.flags == 0:
		return p.Reason
	case p.flags&tuneGiven != 0:
		return "the program gives a size that does not divide the grid, or is above the driver's limit"
	case p.Reason == "":
		return "the program gives its size"
	}
	return "the program gives its size, and " + p.Reason
}
