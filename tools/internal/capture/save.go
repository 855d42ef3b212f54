package capture

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/tunedb/tunedb/opencl/clc"
	"github.com/tunedb/tunedb/tools/internal/measure"
)

// doneFile holds one byte, which the device sets after all the reads of a request.
const doneFile = ".done"

// A Request tells the layer what to read from the device before a launch runs.
type Request struct {
	Reads []Transfer
	Done  string // the file whose first byte is to be set after them
}

// A Transfer puts all of an argument's memory at an offset in a file.
type Transfer struct {
	Arg    int
	Path   string
	Offset int
}

// A save is a launch whose files have been made.
type save struct {
	shape       shape
	folder      string
	description description
}

// A dataFile is a .npy file that is yet to be made.
type dataFile struct {
	name   string
	header []byte
	bytes  int
	args   []int // that are read into it
	start  int   // of the memory that its data begins with
}

// save makes the files of a launch, empty.
func (r *Recorder) save(k *Kernel, l *Seen, s shape) (*save, *Request, error) {
	saved := &save{shape: s, description: description{Device: k.device, Dataset: size{l.Grid}, Local: size{l.Own}, Offset: size{l.Offset}}}
	var files []*dataFile
	for i, param := range k.Params {
		text, err := spell(k.Params, l.Args, i, &files)
		if err != nil {
			return nil, nil, fmt.Errorf("its argument %s %w", param.Name, err)
		}
		saved.description.Args = append(saved.description.Args, param.Name, text)
	}
	var bytes int64
	for _, f := range files {
		bytes += int64(f.bytes)
	}
	if bytes > r.limit-r.written {
		return nil, nil, fmt.Errorf("its %s would pass the limit of %s; raise --limit, or name it with --kernel", humanize.IBytes(uint64(bytes)), humanize.IBytes(uint64(r.limit)))
	}
	folder, err := os.MkdirTemp(r.dir, "")
	if err == nil {
		saved.folder, err = filepath.Abs(folder)
	}
	if err != nil {
		return nil, nil, err
	}
	request := &Request{Done: filepath.Join(saved.folder, doneFile)}
	err = os.WriteFile(request.Done, []byte{0}, privateFile)
	for _, f := range files {
		path := filepath.Join(saved.folder, f.name)
		err = cmp.Or(err, os.WriteFile(path, f.header, privateFile), os.Truncate(path, int64(len(f.header)+f.bytes)))
		for _, i := range f.args {
			request.Reads = append(request.Reads, Transfer{i, path, len(f.header) + l.Args[i].Memory.Start - f.start})
		}
	}
	r.written += bytes
	return saved, request, err
}

// spell returns the text of one argument, and adds the file that it needs.
func spell(params []clc.Param, args []Argument, i int, files *[]*dataFile) (string, error) {
	param, a := params[i], args[i]
	switch {
	case a.Lack != "":
		return "", errors.New(a.Lack)
	case a.Sampler != "":
		return a.Sampler, nil
	case param.Space == clc.Local:
		return measure.SpellLocal(param, a.LocalBytes), nil
	case a.Memory.Handle != 0:
		return spellMemory(params, args, i, files)
	case param.Pointer:
		return "null", nil
	case param.ElemBytes == 0:
		return "", fmt.Errorf("is a %s, which cannot be saved", param.Type)
	}
	return measure.SpellValue(param, a.Value), nil
}

func spellMemory(params []clc.Param, args []Argument, i int, files *[]*dataFile) (string, error) {
	m, group := args[i].Memory, overlapping(args, i)
	first := group[0]
	f := &dataFile{name: params[first].Name + ".npy", args: []int{i}, start: m.Start}
	if !slices.ContainsFunc(group, func(j int) bool { return args[j].Memory.Handle != m.Handle }) {
		if i != first {
			return "same:" + params[first].Name, nil
		}
		*files = append(*files, f)
		if m.PixelBytes == 0 {
			f.header, f.bytes = measure.BufferHeader(params[i], m.Bytes)
			return "@" + f.name, nil
		}
		text, header, err := measure.SpellImage(m.Order, m.Channel, m.Extents, m.PixelBytes)
		f.header, f.bytes = header, m.Extents.Items()*m.PixelBytes
		return text + "@" + f.name, err
	}
	end := 0
	for _, j := range group {
		other := args[j].Memory
		if f.start, end = min(f.start, other.Start), max(end, other.Start+other.Bytes); other.PixelBytes > 0 {
			return "", errors.New("shares memory between an image and another argument")
		}
	}
	if f.args = group; i == first {
		f.header, f.bytes = measure.BufferHeader(params[i], end-f.start)
		*files = append(*files, f)
	}
	return fmt.Sprintf("part:%d:%d@%s", m.Start-f.start, m.Bytes, f.name), nil
}

// overlapping returns, in order, the arguments whose memory meets that of one, directly or through others.
func overlapping(args []Argument, i int) []int {
	group := []int{i}
	for next := 0; next < len(group); next++ {
		for j := range args {
			if !slices.Contains(group, j) && args[j].Memory.overlaps(args[group[next]].Memory) {
				group = append(group, j)
			}
		}
	}
	slices.Sort(group)
	return group
}

// isWhole reports whether the device has filled the files.
func (s *save) isWhole() bool {
	done, _ := os.ReadFile(filepath.Join(s.folder, doneFile)) // one that is gone is not set
	return len(done) == 1 && done[0] != 0
}
