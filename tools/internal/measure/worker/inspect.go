package worker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"slices"

	"github.com/tunedb/tunedb/tools/internal/inspect"
	"github.com/tunedb/tunedb/tools/internal/measure"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// An Inspection is the arguments of [inspect.Run].
type Inspection struct {
	Launch  measure.Launch
	Local   tune.Size
	Options inspect.Options
	Trace   bool // the result is to hold its Groups
}

type inspecting struct {
	Device int // an index into opencl.Devices
	Inspection
}

// Inspect is [inspect.Run] in a worker, whose timeout covers the whole inspection.
func Inspect(ctx context.Context, o Options, i Inspection) (*inspect.Result, error) {
	device, err := indexOf(o.Device)
	if err != nil {
		return nil, err
	}
	remove, err := i.Launch.PlaceHeaders()
	if err != nil {
		return nil, err
	}
	defer remove()
	if i.Options.Versus != nil {
		i.Options.Versus = new(*i.Options.Versus) // the caller's stays as it is
		remove, err := i.Options.Versus.Launch.PlaceHeaders()
		if err != nil {
			return nil, err
		}
		defer remove()
	}
	p, err := startProcess(o.Command)
	if err != nil {
		return nil, err
	}
	defer p.kill()
	var encoded bytes.Buffer
	_, err = p.ask(ctx, request{Inspect: &inspecting{device, i}}, cmp.Or(o.Timeout, DefaultTimeout), func(news reply) { encoded.Write(news.Part) })
	if err != nil {
		return nil, err
	}
	result := &inspect.Result{Findings: []inspect.Finding{}} // gob leaves out an empty list
	err = gob.NewDecoder(&encoded).Decode(result)
	if other := result.Compared; other != nil && other.Findings == nil {
		other.Findings = []inspect.Finding{}
	}
	return result, err
}

// inspect sends the result as gob, since its JSON is the user's and leaves out the trace.
func (s *server) inspect(i *inspecting) error {
	queue, err := queueOn(i.Device)
	if err != nil {
		return err
	}
	result, err := inspect.Run(queue, i.Launch, i.Local, i.Options)
	if err != nil {
		return err
	}
	if !i.Trace {
		if result.Groups = nil; result.Compared != nil {
			result.Compared.Groups = nil
		}
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(result); err != nil {
		return err
	}
	for part := range slices.Chunk(encoded.Bytes(), maxReplyBytes/2) {
		s.send(reply{Part: part})
	}
	return nil
}
