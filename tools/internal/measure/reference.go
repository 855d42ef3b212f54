package measure

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/opencl"
	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tunedb/tune"
)

const (
	quorum      = 3 // nominees that settle the reference by all agreeing
	maxNominees = 5
)

// A Reference says what the right output is.
type Reference struct {
	// Panel lists configurations, the most trusted first. Unless Kernel or Files
	// give the output, it is the one that most of the first few agree on.
	Panel []tune.Config
	// Kernel is another kernel that computes it, over the grid and in groups of
	// the driver's choice. It takes the arguments that have its parameters' names.
	Kernel    *Launch
	Files     map[string]string // .npy files that hold it, by buffer; other buffers are not checked
	Tolerance float64           // relative; zero for the default of each type
	Unchecked []string          // buffers that are not compared
}

// Calibrate establishes the reference output and the timer, and returns the
// configuration that did so. It calls starting before each launch.
func (b *Bench) Calibrate(ref Reference, starting func(tune.Config)) (tune.Config, error) {
	b.judge.tolerance = ref.Tolerance
	for _, name := range slices.Concat(ref.Unchecked, slices.Sorted(maps.Keys(ref.Files))) {
		if !slices.ContainsFunc(b.args.plan.args, func(a argument) bool { return a.Name == name && a.hasMemory() && !a.Const }) {
			return tune.Config{}, fmt.Errorf("kernel %s has no buffer %q that it may write", b.launch.Kernel.Name, name)
		}
	}
	for _, name := range ref.Unchecked {
		b.judge.unchecked[name] = true
	}
	most := maxNominees
	if ref.Kernel != nil || ref.Files != nil {
		most = 1
	}
	nominees, err := b.nominate(ref.Panel, most, starting)
	if err != nil {
		return tune.Config{}, err
	}
	elected, err := b.elect(nominees)
	if err != nil {
		return tune.Config{}, err
	}
	starting(elected.config)
	if err := b.repeat(elected); err != nil {
		return tune.Config{}, fmt.Errorf("%v: %w", elected.config, err)
	}
	switch b.reference = elected; {
	case ref.Kernel != nil:
		starting(elected.config)
		b.reference, err = b.outcomeOfKernel(ref.Kernel, elected.config)
	case ref.Files != nil:
		b.reference, err = b.outcomeOfFiles(ref.Files, elected)
	default:
		b.builds[b.launch.defines(elected.config)].checked[elected.config] = true
	}
	return elected.config, err
}

func (b *Bench) outcomeOf(c tune.Config) (*outcome, Timing, error) {
	built, r, err := b.prepare(c)
	if err != nil {
		return nil, Timing{}, err
	}
	return b.observe(built, c, r)
}

// nominate runs the panel until a quorum agrees, or the given number have run.
func (b *Bench) nominate(panel []tune.Config, most int, starting func(tune.Config)) ([]*outcome, error) {
	var nominees []*outcome
	firstErr := errors.New("no configuration is legal")
	for i, c := range panel {
		starting(c)
		nominee, _, err := b.outcomeOf(c)
		if failure, isFailure := errors.AsType[tune.Failure](err); err != nil && (!isFailure || failure == tune.Crashed) {
			return nil, err
		} else if err != nil {
			if i == 0 {
				firstErr = fmt.Errorf("no launch gave a reference output; %v: %s", c, err.Error())
			}
			continue
		}
		nominees = append(nominees, nominee)
		if len(nominees) == most || len(nominees) == quorum && b.agreeing(nominees[0], nominees) == quorum {
			break
		}
	}
	if len(nominees) == 0 {
		return nil, firstErr
	}
	return nominees, nil
}

func (b *Bench) agreeing(want *outcome, nominees []*outcome) (count int) {
	for _, got := range nominees {
		if got == want || b.judge.check(want, got) == nil {
			count++
		}
	}
	return count
}

// elect returns the nominee that most others bear out. One that wrote only a part
// of another's results bears that one out, so a lazy majority cannot win.
func (b *Bench) elect(nominees []*outcome) (*outcome, error) {
	var elected *outcome
	most := 0
	for _, want := range nominees {
		votes := 0
		for _, got := range nominees {
			if got == want || b.judge.check(want, got) == nil || b.judge.isPartOf(want, got) {
				votes++
			}
		}
		if votes > most {
			elected, most = want, votes
		}
	}
	if most > 1 || len(nominees) < quorum {
		return elected, nil
	}
	// They may all differ because no two runs are alike, which repeat finds out.
	if err := b.repeat(elected); err != nil {
		return nil, err
	}
	if b.agreeing(elected, nominees) > 1 {
		return elected, nil
	}
	names := make([]string, len(nominees))
	for i, nominee := range nominees {
		names[i] = nominee.config.String()
	}
	return nil, fmt.Errorf("%w: no two of %s agree (%s)", ErrNoConsensus, strings.Join(names, ", "), b.judge.check(nominees[0], nominees[1]).Error())
}

// ErrNoConsensus says that nothing shows which of several outputs is the right one.
var ErrNoConsensus = errors.New("the output depends on the configuration")

// repeat runs a configuration again, so that the judge sees what varies by
// itself, and gives up the device's timer if it says nothing.
func (b *Bench) repeat(first *outcome) error {
	second, timing, err := b.outcomeOf(first.config)
	if err != nil {
		return err
	}
	if !tune.Plausible(timing.Elapsed) {
		b.timer = tune.Wall
		b.judge.note("the device's timer gives no time, so the host's clock is used")
	}
	return b.judge.check(first, second)
}

func (b *Bench) outcomeOfKernel(l *Launch, c tune.Config) (*outcome, error) {
	// The message drops the failure: it is not a candidate's.
	blame := func(err error) error { return fmt.Errorf("reference kernel %s: %s", l.Kernel.Name, err.Error()) }
	params, err := l.Params(b.queue.Context(), c)
	if err != nil {
		return nil, blame(err)
	}
	built, err := newBuild(b.queue, l, c)
	if err != nil {
		return nil, blame(err)
	}
	defer built.kernel.Release()
	for _, param := range params {
		if !slices.ContainsFunc(b.params, func(p clc.Param) bool { return p.Name == param.Name }) {
			return nil, blame(fmt.Errorf("kernel %s has no argument %s", b.launch.Kernel.Name, param.Name))
		}
	}
	result := &outcome{r: opencl.Range{Global: b.launch.Grid, Offset: b.launch.Offset}}
	err = b.args.set(built.kernel, c, func(i int) int {
		return slices.IndexFunc(params, func(p clc.Param) bool { return p.Name == b.params[i].Name })
	})
	if err == nil {
		_, err = b.time(built.kernel, result.r)
	}
	if err == nil {
		result.outputs, err = b.args.outputs()
	}
	if err != nil {
		return nil, blame(err)
	}
	for _, o := range result.outputs {
		if !slices.ContainsFunc(params, func(p clc.Param) bool { return p.Name == o.name }) {
			b.judge.unchecked[o.name] = true
		}
	}
	b.judge.shapeBlind = false // a difference from another kernel is no matter of order
	return result, nil
}

func (b *Bench) outcomeOfFiles(files map[string]string, like *outcome) (*outcome, error) {
	result := &outcome{outputs: like.outputs}
	for i, o := range result.outputs {
		if files[o.name] == "" {
			b.judge.unchecked[o.name] = true
			continue
		}
		data, err := readNpy(files[o.name], o.element)
		if err != nil {
			return nil, err
		}
		if len(data) != len(o.after) {
			return nil, fmt.Errorf("%s holds %d elements, and %s has %d", files[o.name], len(data)/o.size, o.name, len(o.after)/o.size)
		}
		result.outputs[i].after = data
	}
	return result, nil
}
