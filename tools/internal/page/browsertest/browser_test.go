package browsertest

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/tunedb/tunedb/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "save the pages' screenshots in this `directory`")

// hostile would run, or end the page's data, if a page took it for markup.
const hostile = `</script><img src=x onerror="window.hacked=1"><!--` + "\u2028${x}"

// chromium is started by the first test that needs it, and serves them all.
var chromium struct {
	once sync.Once
	ctx  context.Context
	err  error
	stop func()
}

func TestMain(m *testing.M) {
	m.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
}

func browser(tb testing.TB) context.Context {
	path := testenv.Program(tb, "chromium")
	chromium.once.Do(func() {
		options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
			chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(2*time.Minute))
		allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
		chromium.ctx, _ = chromedp.NewContext(allocator)
		chromium.stop = func() {
			_ = chromedp.Cancel(chromium.ctx) // it is killed next in any case
			stopAllocator()
		}
		chromium.err = chromedp.Do(chromium.ctx)
	})
	if chromium.err != nil {
		tb.Fatal(chromium.err)
	}
	return chromium.ctx
}

// A tab shows one page. Any exception fails the test, and so does any breach of
// the page's policy, which a request for another file is.
type tab struct {
	tb  testing.TB
	ctx context.Context
}

func open(tb testing.TB, write func(io.Writer) error) *tab {
	tb.Helper()
	ctx, closeTab := chromedp.NewContext(browser(tb))
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	var html strings.Builder
	if err := write(&html); err != nil {
		tb.Fatal(err)
	}
	path := filepath.Join(tb.TempDir(), "page.html")
	if err := os.WriteFile(path, []byte(html.String()), 0o666); err != nil {
		tb.Fatal(err)
	}
	tb.Logf("the page has %d bytes", html.Len())

	faults := make(chan string, 100)
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil && (message.Type == "error" || message.Type == chromedp.ConsoleException) && len(faults) < cap(faults) {
				faults <- message.Text
			}
		}
	}()
	t := &tab{tb, ctx}
	tb.Cleanup(func() {
		defer closeTab()
		defer cancel()
		for len(faults) > 0 {
			tb.Error(<-faults)
		}
		t.expect(`!window.hacked && !document.querySelector("img")`)
	})
	t.run(chromedp.EmulateViewport(1280, 720), chromedp.Navigate("file://"+path))
	t.expect(`document.querySelector(".card")`)
	return t
}

func (t *tab) run(actions ...chromedp.Action[chromedp.Void]) {
	t.tb.Helper()
	t.check(chromedp.Do(t.ctx, actions...))
}

func (t *tab) check(err error) {
	t.tb.Helper()
	if err != nil {
		t.tb.Fatal(err)
	}
}

// eval returns an expression's value as text, once the page has drawn what is pending.
func (t *tab) eval(expression string) string {
	t.tb.Helper()
	settled := "new Promise((done) => requestAnimationFrame(() => setTimeout(done))).then(async () => String(await (" + expression + ")))"
	value, err := chromedp.Run(t.ctx, chromedp.Evaluate[string](settled, chromedp.EvalAwaitPromise))
	t.check(err)
	return value
}

// expect waits for a condition to hold.
func (t *tab) expect(condition string) {
	t.tb.Helper()
	for deadline := time.Now().Add(30 * time.Second); t.eval("!!("+condition+")") != "true"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.tb.Fatalf("never true: %s", condition)
		}
	}
}

// shows checks that the first element that matches has each of the texts.
func (t *tab) shows(selector string, texts ...string) {
	t.tb.Helper()
	got := t.eval(fmt.Sprintf("document.querySelector(%q)?.textContent", selector))
	for _, text := range texts {
		if !strings.Contains(got, text) {
			t.tb.Errorf("%s shows %.600q, without %q", selector, got, text)
		}
	}
}

func (t *tab) count(selector string, want int) {
	t.tb.Helper()
	if got := t.eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector)); got != fmt.Sprint(want) {
		t.tb.Errorf("%s matches %s elements, want %d", selector, got, want)
	}
}

// inSight checks that the first element that matches is whole, within the window and covered by nothing.
func (t *tab) inSight(selector string) {
	t.tb.Helper()
	if t.eval(fmt.Sprintf(`((e, r = e.getBoundingClientRect()) => e.scrollWidth <= e.clientWidth + 1 &&
		[r.left + 2, r.right - 2].every((x) => e.contains(document.elementFromPoint(x, r.top + r.height / 2))))(document.querySelector(%q))`, selector)) != "true" {
		t.tb.Errorf("%s is cut off or out of sight", selector)
	}
}

// press focuses an element and types keys.
func (t *tab) press(selector, keys string) {
	t.tb.Helper()
	t.eval(fmt.Sprintf("document.querySelector(%q).focus()", selector))
	t.run(chromedp.KeyEvent(keys))
}

// point returns the place at the given shares of an element's width and height.
func (t *tab) point(selector string, across, down float64) (x, y float64) {
	t.tb.Helper()
	place := t.eval(fmt.Sprintf(`((e) => { e.scrollIntoView({block: "nearest"}); const r = e.getBoundingClientRect();
		return (r.x + %v * r.width) + " " + (r.y + %v * r.height) })(document.querySelector(%q))`, across, down, selector))
	if _, err := fmt.Sscan(place, &x, &y); err != nil {
		t.tb.Fatal(err)
	}
	return x, y
}

func (t *tab) click(selector string) {
	t.tb.Helper()
	t.run(chromedp.MouseClickXY(t.point(selector, 0.5, 0.5)))
}

// picture identifies what a canvas shows.
func (t *tab) picture(selector string) string {
	t.tb.Helper()
	return t.eval(fmt.Sprintf("document.querySelector(%q).toDataURL()", selector))
}

// checkLook checks both themes and a narrow window, and saves screenshots if asked to.
func (t *tab) checkLook(name string) {
	t.tb.Helper()
	seen := map[string]bool{}
	t.run(chromedp.MouseEvent("mouseMoved", 0, 0))
	for _, scheme := range []string{"dark", "light"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		_, err := chromedp.Call(t.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		t.check(err)
		seen[t.eval("getComputedStyle(document.body).backgroundColor")] = true
		seen[t.picture("canvas")] = true
		t.save(name + "-" + scheme)
	}
	if len(seen) != 4 {
		t.tb.Error("the page or its first canvas looks the same in both themes")
	}
	t.run(chromedp.EmulateViewport(600, 900))
	t.expect("document.documentElement.scrollWidth <= innerWidth")
	t.save(name + "-narrow")
	t.run(chromedp.EmulateViewport(1280, 720))
}

func (t *tab) save(name string) {
	t.tb.Helper()
	if *screenshots == "" {
		return
	}
	t.eval("scrollTo(0, 0)")
	png, err := chromedp.Run(t.ctx, chromedp.FullScreenshot(100))
	t.check(err)
	t.check(os.WriteFile(filepath.Join(*screenshots, name+".png"), png, 0o666))
}

// benchmarkKeys reports the time from a key to the frame that shows its effect.
func (t *tab) benchmarkKeys(b *testing.B, selector string, keys ...string) {
	i := 0
	for b.Loop() {
		t.eval(fmt.Sprintf(`new Promise((done) => {
			document.querySelector(%q).dispatchEvent(new KeyboardEvent("keydown", {key: %q, bubbles: true}));
			requestAnimationFrame(() => setTimeout(done)) })`, selector, keys[i%len(keys)]))
		i++
	}
	// The baseline is the same round trip with nothing to draw.
	elapsed, start := b.Elapsed(), time.Now()
	for range i {
		t.eval("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
	}
	b.ReportMetric(float64(elapsed)/float64(time.Since(start)), "x-idle-frames")
}
