package pipe_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tunedb/tunedb/lookup"
	"github.com/tunedb/tunedb/tools/internal/pipe"
)

const prepare = `{"op":"prepare","device":{"name":"d"},"kernel":{"name":"k"},"candidates":[{"tile":1},{"tile":2.5}],"mode":"learn"}`

func openTuner(t *testing.T) *lookup.Tuner {
	tuner, err := lookup.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tuner.Close() })
	return tuner
}

func serve(t rapid.TB, tuner *lookup.Tuner, input string) []string {
	var out strings.Builder
	if err := pipe.Serve(tuner, strings.NewReader(input), &out, slog.New(slog.DiscardHandler)); err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSuffix(out.String(), "\n"), "\n")
}

func TestConversation(t *testing.T) {
	conversation := [][2]string{
		{"\ufeff" + prepare, `{"site":1}`},
		{`{"op":"choose","site":1,"dataset":[64,2]}`, `{"config":{"tile":1},"source":"default","global":[64,2],"ticket":1}`},
		{`{"op":"record","ticket":1,"time_ns":0}`, `time_ns 0 is rejected`},
		{`{"op":"record","ticket":1,"time_ns":1e30}`, `is rejected`},
		{`{"op":"record","ticket":1}`, `needs time_ns or failure`},
		{`{"op":"record","ticket":1,"time_ns":1500.4}`, `{}`},
		{`{"op":"record","ticket":1,"time_ns":1500}`, `recorded already`},
		{`{"op":"record","ticket":2,"time_ns":1500}`, `ticket 2 has not been issued`},
		{`{"op":"best","site":1,"dataset":"64x2"}`, `{"config":{"tile":1},"source":"measured","time_ns":1500,`},
		{`{"op":"best","site":1,"dataset":[64,2],"features":{"nnz":3}}`, `"similar"`},
		{`{"op":"choose","site":1,"dataset":[64.0,2]}`, `"ticket":2`},
		{`{"op":"record","ticket":2,"failure":"out of registers"}`, `{}`},
		{`{"op":"best","site":1,"dataset":[64,2]}`, `{"config":{"tile":2.5}`},
		{`{"op":"explain","site":1,"dataset":[64,2]}`, `"excluded":[{"config":{"tile":1}`},
		{`{"op":"choose","site":1,"dataset":[-1]}`, `whole numbers from 0, and -1 is not`},
		{`{"op":"choose","site":1,"dataset":[9223372036854775807]}`, `has an extent outside`},
		{`{"op":"choose","site":"one"}`, `field \"site\" cannot be the string`},
		{`{"op":"prepare","device":{},"kernel":{"name":"k"}}`, `the device has no name`},
		{`{"op":"prepare","device":{"name":"d"},"kernel":{"name":"k"},"candidates":[]}`, `candidates is empty`},
		{"{\"op\":\"prepare\",\"device\":{\"name\":\"Caf\xe9\"},\"kernel\":{\"name\":\"k\"}}", `not UTF-8`},
		{`{"op":"dance"}`, `op \"dance\" is none of`},
		{strings.Repeat("[", 100_000), `one JSON object on one line`},
		{strings.Repeat(" ", 65<<20), `longer than 64 MiB`},
		{``, `one JSON object on one line`},
		{`{"op":"flush"}`, `{}`},
		{`{"op":"counters"}`, `"written":2,"rejected":2`},
		{`{"op":"release","site":1}`, `{}`},
		{`{"op":"best","site":1}`, `site 1 has not been prepared`},
	}
	var requests []string
	for _, turn := range conversation {
		requests = append(requests, turn[0])
	}
	replies := serve(t, openTuner(t), strings.Join(requests, "\r\n"))
	if len(replies) != len(requests) {
		t.Fatalf("%d replies to %d requests", len(replies), len(requests))
	}
	for i, turn := range conversation {
		if !strings.Contains(replies[i], turn[1]) {
			t.Errorf("%.80s got %.200s, not %s", turn[0], replies[i], turn[1])
		}
	}
}

func TestEveryLineGetsOneReply(t *testing.T) {
	tuner := openTuner(t)
	value := rapid.SampledFrom([]string{
		`0`, `1`, `-1`, `1.5`, `1e400`, `null`, `true`, `""`, `"x"`, `[]`, `[0]`, `[8,8]`, `[1,2,3,4]`, `[1000000000000,1000000000000,1000000000000]`,
		`{}`, `{"a":1}`, `{"name":"k"}`, `{"name":"k","padded":true,"source":"kernel void k("}`, `{"name":"k","required_size":[0,4]}`,
		`{"name":"d","max_workgroup_size":1,"max_item_sizes":[1]}`, `[{"local_x":0},{"local_y":3},{"a":[1]}]`, `[{"block_size_x":-4}]`, `"search"`,
	})
	fields := rapid.MapOf(rapid.SampledFrom([]string{"device", "kernel", "candidates", "params", "mode", "dataset", "features", "ticket", "time_ns", "failure"}), value)
	rapid.Check(t, func(t *rapid.T) {
		requests := []string{prepare}
		for range 30 {
			request := fmt.Sprintf(`{"device":{"name":"d"},"kernel":{"name":"k"},"ticket":1,"site":%d,"op":%q`, rapid.IntRange(1, 3).Draw(t, "site"),
				rapid.SampledFrom([]string{"prepare", "choose", "record", "best", "explain"}).Draw(t, "op"))
			for name, text := range fields.Filter(func(m map[string]string) bool { return len(m) < 3 }).Draw(t, "fields") {
				request += fmt.Sprintf(`,%q:%s`, name, text)
			}
			requests = append(requests, request+"}")
		}
		replies := serve(t, tuner, strings.Join(requests, "\n"))
		for _, reply := range replies {
			if len(replies) != len(requests) || !json.Valid([]byte(reply)) {
				t.Fatalf("%d replies, one of them %s", len(replies), reply)
			}
		}
	})
}
