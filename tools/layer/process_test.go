//go:build linux

package layer

import (
	"bufio"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tunedb/tunedb/tools/internal/nativetest"
)

func TestResultsOutliveAnEndWithoutCleanUp(t *testing.T) {
	for _, scenario := range []string{"quits", "dies"} {
		b := newBench(t)
		if g := b.gains("", b.host, scenario); len(g.Tuned) != 1 || g.Tuned[0].Launches != 40 || b.timings("bump") == 0 {
			t.Errorf("%s: %d timings were stored; %+v", scenario, b.timings("bump"), g)
		}
		b.same("profile --out p.csv", b.host, scenario)
		if launches := len(named(b.rows("p.csv"), "bump")); launches != 40 {
			t.Errorf("%s: the profile has %d launches of 40", scenario, launches)
		}
	}
}

func TestDescendantsAndForks(t *testing.T) {
	b := newBench(t)
	g := b.gains("", "sh", "-c", `"$0" loop >/dev/null & sh -c '"$0" forks' "$0"; wait; exit 7`, b.host)
	if len(g.Tuned) != 1 || g.Tuned[0].Launches != 40+120 {
		t.Errorf("want 160 launches of one scenario: %+v", g)
	}
}

func TestTunedbKeepsOffTheCoreOfAProcessWhileItLives(t *testing.T) {
	if runtime.NumCPU() == 1 {
		t.Skip("there is only one core")
	}
	const script = `
		cores() { cat /proc/$1/task/*/status | grep Cpus_allowed: | sort -u; }
		all=$(cores $$)
		apart() { ! cores $PPID | grep -qx "$all"; }
		back() { [ "$(cores $PPID)" = "$all" ]; }
		await() { for try in $(seq 3000); do $1 && echo $1 && return; sleep 0.01; done; }
		exec 3>&1
		{ await apart >&3; true; } | "$0" pauses >/dev/null
		await back`
	b := newBench(t)
	if got := b.Try(b.under("run --quiet", "sh", "-c", script, b.host)...); got.Out != "apart\nback\n" {
		t.Errorf("tunedb's threads should leave the program's core and come back: %+v", got)
	}
}

// paused starts a scenario of the host's that waits for its input, and returns once it does.
func paused(t *testing.T, b *bench, scenario ...string) (cmd *exec.Cmd, resume io.Closer, first string, rest io.Reader) {
	cmd = b.Command(b.under("run --json", append([]string{b.host}, scenario...)...)...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from any terminal
	input, resume, err := os.Pipe()
	must(t, err)
	output, write, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { resume.Close(); output.Close() })
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, write, new(strings.Builder)
	cmd.WaitDelay = time.Second // the program may outlive tunedb
	must(t, cmd.Start())
	input.Close()
	write.Close()
	lines := bufio.NewReader(output)
	first, err = lines.ReadString('\n')
	must(t, err)
	return cmd, resume, first, lines
}

func TestSignalsReachTheProgramAndEndTunedbAlike(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGALRM} {
		b := newBench(t)
		cmd, _, _, _ := paused(t, b, "pauses")
		must(t, cmd.Process.Signal(signal))
		_ = cmd.Wait()
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != signal || b.timings("bump") == 0 {
			t.Errorf("after %v: %v, with %d timings stored", signal, cmd.ProcessState, b.timings("bump"))
		}
	}
}

func TestProgramOutlivesTunedb(t *testing.T) {
	b := newBench(t)
	cmd, resume, first, rest := paused(t, b, "pauses")
	must(t, cmd.Process.Kill())
	_ = cmd.Wait()
	resume.Close()
	second, err := io.ReadAll(rest)
	must(t, err)
	if want := b.Run(b.host, "pauses").Out; first+string(second) != want {
		t.Errorf("got %q, want %q", first+string(second), want)
	}
}

// A layer that asked would give up on the stopped tunedb, and count no more launches.
func TestNoLaunchWaitsForTunedb(t *testing.T) {
	b := newBench(t)
	cmd, resume, _, rest := paused(t, b, "later_new", "2000") // more than the mail holds
	must(t, cmd.Process.Signal(syscall.SIGSTOP))
	resume.Close()
	_, err := bufio.NewReader(rest).ReadString('\n')
	must(t, errors.Join(err, cmd.Process.Signal(syscall.SIGCONT), cmd.Wait()))
	if g := decodeGains(t, cmd.Stderr.(*strings.Builder).String()); launchesOf(g, "bump") != 2000 || len(g.LeftAlone) > 0 {
		t.Errorf("want 2000 launches: %+v", g)
	}
}

func TestProgramInheritsWhatItWouldHave(t *testing.T) {
	b := newBench(t)
	const script = `trap '' HUP; echo 'a b' | "$@" sh -c 'cat; cat <&7; grep -E "^Sig(Blk|Ign)" /proc/self/status; ls /proc/self/fd' 7<seven`
	b.Write("seven", "seven\n")
	plain, layered := b.Run("sh", "-c", script, "-"), b.Run("sh", "-c", script, "-", b.tunedb, "run", "-q", "--")
	if layered != plain {
		t.Errorf("got %+v, want %+v", layered, plain)
	}
}

func TestFailuresOfOursPassThrough(t *testing.T) {
	for name, env := range map[string]string{
		"not a shared library": "TUNEDB_LAYER=/dev/null",
		"not frozen, learn":    "TUNEDB_MODE=fast",
		"/dev/null/db":         "TUNEDB_DIR=/dev/null/db",
	} {
		b := newBench(t, env)
		got := b.Try(b.under("run", b.host, "quits")...)
		if want := b.Try(b.host, "quits"); got.Out != want.Out || got.End != want.End {
			t.Errorf("with %s: got %+v, want %+v", env, got, want)
		}
		nativetest.Contains(t, got.Err, name)
	}
}

func TestLayerWithNobodyToTalkTo(t *testing.T) {
	b := newBench(t)
	want := b.Run(b.host, "queues")
	b.Env = append(b.Env, "OPENCL_LAYERS="+nativetest.Layer(t), "LD_PRELOAD="+nativetest.Layer(t))
	if got := b.Run(b.host, "queues"); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestProgramThatCannotStart(t *testing.T) {
	b := newBench(t)
	b.Write("text", "")
	b.Write("p.csv", "an earlier profile")
	for program, want := range map[string]string{"no-such-program": "exit status 127", "./text": "exit status 126"} {
		for _, command := range []string{"run", "profile --out p.csv"} {
			if got := b.Try(b.under(command, program)...); got.End != want || !strings.Contains(got.Err, program) {
				t.Errorf("%s %s: %+v", command, program, got)
			}
		}
	}
	nativetest.Contains(t, b.Read("p.csv"), "an earlier profile")
}

func TestLayerInAPathWithSpaces(t *testing.T) {
	b := newBench(t)
	path := filepath.Join(b.Dir, "my tools: layer.so")
	must(t, os.Symlink(nativetest.Layer(t), path))
	b.Env = append(b.Env, "TUNEDB_LAYER="+path)
	if g := b.gains("", b.host, "loop"); len(g.Tuned) != 1 {
		t.Errorf("got %+v", g)
	}
}

func TestProgramThatOpensTheLoader(t *testing.T) {
	b := newBench(t)
	opener := nativetest.C(t, "opener", "-D_GNU_SOURCE")
	for _, way := range []string{"layers", "preload", "both"} {
		if g := b.gains("--inject "+way, opener); len(g.Tuned) != 1 || g.Tuned[0].Launches != 10 {
			t.Errorf("%s: %+v", way, g)
		}
	}
	nativetest.Contains(t, b.Run(b.under("run", opener, "clInitLayer")...).Out, "found")
}

func TestProgramWithAddressSanitizer(t *testing.T) {
	b := newBench(t, "ASAN_OPTIONS=detect_leaks=0")
	if g := b.gains("", nativetest.C(t, "host", "-fsanitize=address", "-lOpenCL"), "loop"); len(g.Tuned) != 1 {
		t.Errorf("got %+v", g)
	}
}
