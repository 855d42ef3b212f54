package format

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/tunedb/format/internal/cheader"
	"github.com/tunedb/tunedb/tunedb/format/internal/clblast"
	"github.com/tunedb/tunedb/tunedb/format/internal/input"
	"github.com/tunedb/tunedb/tunedb/format/internal/intake"
	"github.com/tunedb/tunedb/tunedb/format/internal/kerneltuner"
	"github.com/tunedb/tunedb/tunedb/format/internal/ktt"
	"github.com/tunedb/tunedb/tunedb/format/internal/t4"
	"github.com/tunedb/tunedb/tunedb/format/internal/table"
	"github.com/tunedb/tunedb/tunedb/format/internal/triton"
	"github.com/tunedb/tunedb/tunedb/format/internal/tunableop"
	"github.com/tunedb/tunedb/tunedb/format/internal/vllm"
	"github.com/tunedb/tunedb/tunedb/format/internal/wisdom"
)

// A Format is a kind of tuning file.
type Format string

// The formats.
const (
	CSV         Format = "csv"         // this project's table; read and written
	KernelTuner Format = "kerneltuner" // Kernel Tuner's cache; read and written
	T4          Format = "t4"          // T4 results; read and written
	Wisdom      Format = "wisdom"      // Kernel Launcher's wisdom; read and written
	CLBlast     Format = "clblast"     // CLBlast's tuner output and database; read
	KTT         Format = "ktt"         // KTT's JSON results; read
	TunableOp   Format = "tunableop"   // PyTorch TunableOp's results; read
	VLLM        Format = "vllm"        // vLLM's fused-MoE tables; read
	Triton      Format = "triton"      // Triton's cache of autotuning results; read
	CHeader     Format = "c"           // a C header of winners; read and written
)

var readers = map[Format]func(input.File, *intake.Sink) error{
	CSV: table.Read, KernelTuner: kerneltuner.Read, T4: t4.Read, Wisdom: wisdom.Read,
	CLBlast: clblast.Read, KTT: ktt.Read, TunableOp: tunableop.Read, VLLM: vllm.Read, Triton: triton.Read, CHeader: cheader.Read,
}

// Readable returns the formats that [Open] and [Read] take.
func Readable() []Format {
	return []Format{CSV, KernelTuner, T4, CLBlast, KTT, Wisdom, TunableOp, VLLM, Triton, CHeader}
}

// Writable returns the formats that [Write] and [WriteDir] take.
func Writable() []Format { return []Format{CSV, KernelTuner, T4, Wisdom, CHeader} }

// among returns the one of formats that f spells, in any case and with any
// hyphens or underscores, as in "Kernel-Tuner".
func (f Format) among(formats []Format) (Format, error) {
	name := Format(strings.NewReplacer("-", "", "_", "", " ", "").Replace(strings.ToLower(string(f))))
	if name == "h" || name == "header" || name == "cheader" {
		name = CHeader
	}
	if !slices.Contains(formats, name) {
		return "", fmt.Errorf("format %.40q is none of %v", f, formats)
	}
	return name, nil
}
