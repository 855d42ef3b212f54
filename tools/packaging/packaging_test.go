//go:build packaging

package packaging

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/tools/internal/nativetest"
)

const module = "github.com/tunedb/tunedb"

// tunes runs the main job with an installed command: it measures a kernel, and
// asks for the answer.
func tunes(t *testing.T, shell *nativetest.Shell, tunedb string) {
	t.Helper()
	shell.Write("scale.cl", "kernel void scale(global float *x) { x[get_global_id(0)] *= 2; }")
	shell.Run(tunedb, "tune", "scale.cl", "--dataset", "122")
	nativetest.Contains(t, shell.Run(tunedb, "query", "--kernel", "scale", "--dataset", "122", "--json").Out, `"measured"`)
}

func TestPackages(t *testing.T) {
	cltest.Device(t)
	root, dist := testenv.Root(t), t.TempDir()
	nativetest.NewShell(t, "MAKEFLAGS=").Run("make", "-C", root, "dist", "DIST="+dist)
	for name, unpack := range map[string]string{
		"tarball": `mkdir usr && tar -xzf "$0"/tunedb-*.tar.gz -C usr --strip-components 1`,
		"deb": `mkdir -p var/lib/dpkg && ` +
			`PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD" --log=dpkg.log --force-not-root --force-depends --install "$0"/tunedb_*.deb`,
	} {
		t.Run(name, func(t *testing.T) {
			if name == "deb" {
				testenv.Program(t, "dpkg")
			}
			shell := nativetest.NewShell(t)
			shell.Run("sh", "-c", unpack, dist)
			prefix := filepath.Join(shell.Dir, "usr")
			shell.Env = append(shell.Env, "PKG_CONFIG_PATH="+prefix+"/lib/pkgconfig", "PYTHONPATH="+prefix+"/lib/python3/dist-packages")
			// Users link the command into a directory of their PATH.
			shell.Run("ln", "-s", prefix+"/bin/tunedb", "tunedb")
			tunes(t, shell, "./tunedb")

			shell.Run("cc", "-o", "host", filepath.Join(root, "tools/layer/testdata/host.c"), "-pthread", "-lOpenCL")
			nativetest.Contains(t, shell.Run("./tunedb", "run", "./host", "loop").Err, "tuned bump")
			nativetest.Contains(t, shell.Run("./tunedb", "run", "sh", "-c", "echo $OPENCL_LAYERS").Out, prefix)
			shell.Run("./tunedb", "profile", "--out", "p.csv", "./host", "loop")
			nativetest.Contains(t, shell.Read("p.csv"), "launch,bump")

			shell.Run("sh", "-c", `cc usr/share/doc/tunedb/examples/saxpy.c $(pkg-config --cflags --libs tunedb) -lOpenCL -Wl,-rpath,"$PWD/usr/lib"`)
			nativetest.Contains(t, shell.Run("./a.out").Out, "(measured)")
			nativetest.Contains(t, shell.Run(nativetest.Python(t), "usr/share/doc/tunedb/examples/smooth.py").Out, "(measured)")
		})
	}
}

// published returns a shell whose go command fetches this module from a local git
// repository of the working tree, and every other from the module cache first.
func published(t *testing.T) *nativetest.Shell {
	shell := nativetest.NewShell(t)
	goEnv := strings.Fields(shell.Run("go", "env", "GOMODCACHE", "GOPROXY").Out)
	snapshot(t, shell)
	shell.Env = append(shell.Env, "GOMODCACHE="+filepath.Join(shell.Dir, "modules"), "GOFLAGS=-modcacherw", "GOBIN="+filepath.Join(shell.Dir, "go", "bin"),
		"GONOPROXY="+module, "GOSUMDB=off", "GOPROXY=file://"+goEnv[0]+"/cache/download,"+goEnv[1], "CGO_ENABLED=0")
	return shell
}

// snapshot commits the working tree to a new repository, which the shell's git
// then takes for the module's.
func snapshot(t *testing.T, shell *nativetest.Shell) string {
	testenv.Program(t, "git")
	repository := filepath.Join(shell.Dir, "tunedb.git")
	shell.Write("gitconfig", `[url "file://`+repository+`"]
	insteadOf = https://`+module+`
[user]
	name = tunedb tests
	email = tests@localhost
[safe]
	directory = *
`)
	shell.Env = append(shell.Env, "GIT_CONFIG_GLOBAL="+filepath.Join(shell.Dir, "gitconfig"), "GIT_ALLOW_PROTOCOL=file:https")
	shell.Run("git", "init", "-q", "--bare", repository)
	for _, command := range [][]string{{"add", "-A"}, {"commit", "-qm", "Snapshot"}, {"tag", "v0.1.0"}} {
		shell.Run(append([]string{"git", "-C", testenv.Root(t), "--git-dir", repository, "--work-tree", "."}, command...)...)
	}
	return repository
}

func TestGoInstallAndGoGet(t *testing.T) {
	cltest.Device(t)
	shell := published(t)
	shell.Run("go", "install", module+"/tools/tunedb@latest")
	tunes(t, shell, "go/bin/tunedb")
	if !exists("/usr/lib/tunedb") && !exists("/usr/local/lib/tunedb") {
		result := shell.Run("go/bin/tunedb", "run", "echo", "ran")
		nativetest.Contains(t, result.Err+result.Out, "make native", "TUNEDB_LAYER", "ran\n")
	}

	shell.Write("host/go.mod", "module host\n")
	shell.Write("host/main.go", `package main

import (
	"fmt"

	"`+module+`/lookup"
	"`+module+`/tunedb/tune"
)

func main() {
	tuner, err := lookup.Open("")
	if err != nil {
		panic(err)
	}
	defer tuner.Close()
	site, err := tuner.Prepare(tune.Device{Name: "GPU"}, tune.Kernel{Name: "k"})
	if err != nil {
		panic(err)
	}
	site.Record(site.Choose(tune.Grid(4096)), 1234, nil)
	fmt.Println(site.Best(tune.Grid(4096)).Time())
}
`)
	shell.Run("go", "-C", "host", "get", module+"/lookup")
	nativetest.Contains(t, shell.Run("go", "-C", "host", "run", ".").Out, "1.234µs")
}

func TestPipInstall(t *testing.T) {
	cltest.Device(t)
	shell, python := nativetest.NewShell(t, "MAKEFLAGS="), nativetest.Python(t)
	repository := snapshot(t, shell)
	// Installing from the URL builds a wheel and installs that, with no index.
	shell.Run(python, "-m", "venv", "env")
	shell.Run("env/bin/pip", "install", "--no-index", "--no-cache-dir", "git+file://"+repository)
	tunes(t, shell, "env/bin/tunedb")
	nativetest.Contains(t, shell.Run("env/bin/tunedb", "run", "sh", "-c", "echo $OPENCL_LAYERS").Out, filepath.Join(shell.Dir, "env"))
	const program = `import sys, tunedb
with tunedb.Tuner() as tuner:
    print(tuner.prepare(tunedb.Device("GPU"), tunedb.Kernel("k", language="cuda")).best(4096).local_size)
print([name for name in ("cupy", "triton", "pyopencl") if name in sys.modules])`
	nativetest.Contains(t, shell.Run("env/bin/python", "-c", program).Out, ",)\n[]\n")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
