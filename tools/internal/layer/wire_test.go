package layer

import (
	"bytes"
	"encoding/binary"
	"io"
	"log/slog"
	"net"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/opencl/profile"
)

// The layer itself is tested with real programs, in tools/layer.

func encode(kind uint64, fields ...any) []byte {
	var body []byte
	for _, field := range fields {
		if text, isText := field.(string); isText {
			body = append(binary.NativeEndian.AppendUint64(body, uint64(len(text))), text...)
		} else {
			body = binary.NativeEndian.AppendUint64(body, uint64(field.(int)))
		}
	}
	return append(binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint64(nil, kind), uint64(len(body))), body...)
}

// A program may overwrite the layer's memory, so any bytes can arrive.
func TestNoMessageMakesATaskPanic(t *testing.T) {
	tuner, err := lookup.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer tuner.Close()
	field := rapid.OneOf(rapid.IntRange(-1, 3).AsAny(), rapid.Int().AsAny(), rapid.Just("").AsAny())
	kind := rapid.OneOf(rapid.Uint64Range(0, askRoom+1), rapid.Uint64Range(sayKernel, sayGoodbye))
	rapid.Check(t, func(t *rapid.T) {
		const deviceName = 0x102B
		stream := slices.Concat(encode(askDevice, deviceName, "GPU"),
			encode(askProgram, 0, "kernel void k(global int *x) { x[get_global_id(0)] = 1; }", "/", 0, 1),
			encode(sayKernel, 1, 1, 1, "k", 64, 0, 0, 0, 0, 0), encode(sayScenario, 1, 1, 0, 0, 64, 0, 0, 0, 0, 0))
		for range rapid.IntRange(1, 12).Draw(t, "messages") {
			stream = append(stream, encode(kind.Draw(t, "kind"), rapid.SliceOfN(field, 7, 18).Draw(t, "fields")...)...)
		}
		tuning, profiled := NewTuning(tuner, lookup.Learn, Reach{}), profile.New()
		for _, task := range []Task{tuning, NewProfiling(profiled, tuner)} {
			var log strings.Builder
			s := newServer(task, Cache{}, slog.New(slog.NewTextHandler(&log, nil)))
			p, input := &process{server: s, mailbox: new(mailbox)}, bytes.NewReader(stream)
			for m := new(message); m.read(input) == nil; {
				s.locked(func() { p.answer(m) })
			}
			s.locked(func() { task.leave(p) })
			if s.serving.Wait(); log.Len() > 0 {
				t.Fatal(log.String())
			}
		}
		gains := tuning.Gains()
		if _, err := profiled.Close(); err != nil || len(gains.Tuned) == 0 || gains.WriteText(io.Discard) != nil {
			t.Fatalf("%v; %+v", err, gains)
		}
	})
}

func TestRingKeepsMessagesWholeAndInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, start := new(ring), rapid.Uint64Range(0, 3*ringBytes).Draw(t, "start")
		r.written.Store(start)
		r.read.Store(start)
		var sent, got []string
		drain := func() {
			if _, err := r.each(func(m *message) { got = append(got, m.text()) }); err != nil {
				t.Fatal(err)
			}
		}
		for i, length := range rapid.SliceOfN(rapid.IntRange(0, ringBytes/2), 1, 8).Draw(t, "lengths") {
			sent = append(sent, strings.Repeat(string(rune('a'+i)), length))
			for message := newNotice(noticeSite).text(sent[i]).sealed(); !r.put(message); {
				drain()
			}
		}
		if drain(); !slices.Equal(got, sent) {
			t.Fatalf("%d messages were sent, and %d or other ones came", len(sent), len(got))
		}
	})
}

func TestLayerOfAnotherReleaseIsTurnedAway(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the layer needs Linux")
	}
	var log strings.Builder
	s, err := listen(NewProfiling(profile.New(), nil), Cache{}, slog.New(slog.NewTextHandler(&log, nil)))
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("unix", "@"+s.name)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.Write(encode(askHello, wireVersion+1)); err != nil {
		t.Fatal(err)
	}
	replied, _ := conn.Read(make([]byte, wordBytes))
	s.close()
	if replied > 0 || !strings.Contains(log.String(), "install both from one release") {
		t.Errorf("a reply of %d bytes, and the log %q", replied, log.String())
	}
}
