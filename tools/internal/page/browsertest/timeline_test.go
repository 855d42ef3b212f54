package browsertest

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/tunedb/tunedb/opencl/profile"
	"github.com/tunedb/tunedb/tools/internal/page"
	"github.com/tunedb/tunedb/tunedb/tune"
)

// openFrames profiles a made-up program: a build, then frames of one upload and
// three kernels, with a pause halfway.
func openFrames(tb testing.TB, frames int, lastKernel string) *tab {
	p, now := profile.New(), time.Duration(0)
	add := func(r profile.Record, microseconds time.Duration) {
		r.Queued, r.Start, r.End = now, now+5*time.Microsecond, now+(5+microseconds)*time.Microsecond
		if now = r.End; r.Kind != profile.Build {
			r.Device = "Example GPU"
		}
		p.Add(r)
	}
	add(profile.Record{Kind: profile.Build, Name: "build"}, 900)
	for frame := range frames {
		add(profile.Record{Kind: profile.Transfer, Name: "write buffer", Queue: 2, Bytes: 8 << 20}, 400)
		launch := profile.Record{Kind: profile.Launch, Queue: 1, Global: tune.Size{1920, 1080}, Local: tune.Size{16, 8}, LocalMemBytes: 4096, PrivateMemBytes: 64, Ops: profile.Ops{Arithmetic: 24, Loads: 9, Stores: 1}}
		for i, name := range []string{"blur", "sobel", lastKernel} {
			if launch.Name = name; i == 2 {
				launch.Local, launch.Advice = tune.Size{}, profile.Advice{Local: tune.Size{32, 8}, Source: "measured", Speedup: 2.1, ChangesShape: true}
			}
			add(launch, []time.Duration{300, 120, 500}[i]+map[bool]time.Duration{true: 40}[frame == 4 && i == 1])
		}
		if frame == frames/2 {
			now += 3 * time.Millisecond
		}
	}
	report, err := p.Close()
	if err != nil {
		tb.Fatal(err)
	}
	report.Title = "./pipeline " + lastKernel
	return open(tb, func(w io.Writer) error { return page.Timeline(w, report) })
}

func TestTimeline(t *testing.T) {
	tab := openFrames(t, 6, "transpose")
	tab.shows("main", "no hardware counters", "32×8 (measured, 2.10×, check the kernel)")
	tab.shows("#range", "12.0 ms of 12.0 ms")

	whole := tab.picture("#timeline")
	tab.press("#timeline", "++")
	tab.shows("#range", "3.00 ms of")
	if tab.picture("#timeline") == whole {
		t.Error("zooming did not redraw")
	}
	tab.press("#timeline", "0")
	x, y := tab.point("#timeline", 0.5, 0.5)
	tab.run(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseWheel, x, y, func(p *input.DispatchMouseEventParams) { p.DeltaX, p.DeltaY = 1, -200 }))
	tab.expect(`document.querySelector("#range").textContent.startsWith("5.99 ms")`)
	tab.click(".hints button")
	tab.expect(`document.activeElement.id == "timeline" && !document.querySelector("#range").textContent.startsWith("5.99 ms")`)

	tab.press("#timeline", kb.Escape+"0nnn")
	tab.shows(".timeline [role=status]", "blur · 300 µs, after 5.00 µs in the queue")
	tab.shows("tr[aria-selected=true]", "blur")
	tab.run(chromedp.MouseClickXY(tab.point("#timeline", 0.995, 0.9)))
	tab.shows("tr[aria-selected=true]", "transpose")
	tab.press("#timeline", kb.Escape)

	tab.shows("tbody tr", "transpose")
	tab.click("button[aria-label='Sort by Name']")
	tab.shows("tbody tr", "blur")
	tab.checkLook("timeline")
	unlit := tab.picture("#timeline")
	tab.press("tr[tabindex='0']", kb.Enter)
	if tab.picture("#timeline") == unlit {
		t.Error("selecting a row did not light its spans")
	}
}

func TestTimelineKeepsNamesAndWarningsInSight(t *testing.T) {
	tab := openFrames(t, 6, "transpose_with_a_name_as_long_as_real_ones")
	tab.point(".commands tbody", 0, 0)
	tab.inSight("td.advice")
	tab.inSight("td.advice .warn")
	tab.press("button[aria-label='Sort by Name']", strings.Repeat(kb.Tab, 15))
	tab.expect(`document.querySelector(".commands .scroll").scrollLeft > 0`)
	tab.inSight(".commands tbody tr:nth-child(2) td")
	tab.save("timeline-scrolled")
}

func TestTimelineRowLeadsToItsLaunches(t *testing.T) {
	tab := openFrames(t, 6, "transpose")
	tab.click(".commands tbody tr:nth-child(5)")
	tab.shows(".commands .tools", "sobel: 6 in all, the slowest 160 µs")
	tab.click(".commands button[aria-label='Show the slowest launch']")
	tab.shows(".timeline [role=status]", "sobel · 160 µs")
	tab.inSight("#timeline")
	tab.save("timeline-slowest")
	tab.click(".timeline button[aria-label='Show the next launch']")
	tab.shows(".timeline [role=status]", "sobel · 120 µs")
	tab.click(".timeline button[aria-label^='Show every']")
	tab.shows("#range", "12.0 ms of 12.0 ms")
}

func TestTimelineOfMillionLaunches(t *testing.T) {
	tab := openFrames(t, 333_334, hostile)
	tab.shows("tbody tr", hostile, "333,334")
	tab.shows("h1", hostile)
	tab.shows(".timeline", "share a bar")
	tab.press("#timeline", "+++++++++n")
	tab.shows(".timeline [role=status]", "commands")
	tab.checkLook("timeline-million")
}

func TestTimelineOfNothing(t *testing.T) {
	report, err := profile.New().Close()
	if err != nil {
		t.Fatal(err)
	}
	open(t, func(w io.Writer) error { return page.Timeline(w, report) }).shows("main", "No launch")
}

func BenchmarkTimelineZoom(b *testing.B) {
	openFrames(b, 333_334, "transpose").benchmarkKeys(b, "#timeline", "+", "-")
}
