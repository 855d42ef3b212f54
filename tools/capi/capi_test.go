package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/tunedb/tunedb/internal/cltest"
	"github.com/tunedb/tunedb/internal/testenv"
	"github.com/tunedb/tunedb/tools/internal/nativetest"
)

func TestMain(m *testing.M) { nativetest.Main(m) }

func TestAPI(t *testing.T) {
	bin := filepath.Dir(nativetest.Library(t))
	program := nativetest.C(t, "api", "-Itools/capi", "-L"+bin, "-Wl,-rpath,"+bin, "-ltunedb")
	for _, name := range []string{"learns", "sizes", "misuse", "versions", "launches", "cuda", "forks", "warns"} {
		t.Run(name, func(t *testing.T) {
			if result := nativetest.NewShell(t).Run(program, name); result.Err != "" {
				t.Errorf("the library printed %q", result.Err)
			}
		})
	}
}

func TestOnlyTheInterfaceIsExported(t *testing.T) {
	symbols := nativetest.NewShell(t).Run(testenv.Program(t, "nm"), "-D", "--defined-only", "-j", nativetest.Library(t)).Out
	for _, symbol := range strings.Fields(symbols) {
		if !strings.HasPrefix(strings.ToLower(symbol), "tunedb_") {
			t.Errorf("%s is exported", symbol)
		}
	}
	nativetest.Contains(t, symbols, "tunedb_open")
}

// installed returns a shell with an installation in its directory "prefix".
func installed(t *testing.T) (shell *nativetest.Shell, prefix string) {
	nativetest.Tunedb(t)
	nativetest.Layer(t)
	bin, shell := filepath.Dir(nativetest.Library(t)), nativetest.NewShell(t)
	prefix = filepath.Join(shell.Dir, "prefix")
	install := exec.Command("tools/packaging/install.sh", bin, prefix, "0.1.0")
	install.Dir = testenv.Root(t)
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return shell, prefix
}

func TestCExampleWithPkgConfig(t *testing.T) {
	cltest.Device(t)
	testenv.Program(t, "pkg-config")
	shell, prefix := installed(t)
	shell.Env = append(shell.Env, "PKG_CONFIG_PATH="+prefix+"/lib/pkgconfig", "LD_LIBRARY_PATH="+prefix+"/lib")
	shell.Run("sh", "-c", "cc -std=c99 -pedantic -Wall -Wextra -Werror prefix/share/doc/tunedb/examples/saxpy.c $(pkg-config --cflags --libs tunedb) -lOpenCL")
	nativetest.Contains(t, shell.Run("./a.out").Out, "last element 200;", "(measured)")
	nativetest.Contains(t, shell.Run("prefix/bin/tunedb", "query", "--kernel", "saxpy", "--dataset", "100005", "--padded").Out, "measured")
}

func TestCPPExampleWithCMake(t *testing.T) {
	cmake := testenv.Program(t, "cmake")
	shell, prefix := installed(t)
	shell.Run(cmake, "-S", "prefix/share/doc/tunedb/examples", "-B", "build", "-DCMAKE_PREFIX_PATH="+prefix, "-DCMAKE_CXX_FLAGS=-pedantic -Wall -Wextra -Werror")
	shell.Run(cmake, "--build", "build")
	nativetest.Contains(t, shell.Run("build/transpose").Out, "second element 600;", "(measured)")
}

func TestPythonExample(t *testing.T) {
	cltest.Device(t)
	shell, prefix := installed(t)
	shell.Env = append(shell.Env, "PYTHONPATH="+prefix+"/lib/python3/dist-packages")
	nativetest.Contains(t, shell.Run(nativetest.Python(t), "prefix/share/doc/tunedb/examples/smooth.py").Out, "last element 639.5;", "(measured)")
}

func TestPythonPackage(t *testing.T) {
	cltest.Device(t)
	python := filepath.Join(testenv.Root(t), "tools", "python")
	shell := nativetest.NewShell(t, "PYTHONPATH="+python, "TUNEDB_LIBRARY="+nativetest.Library(t))
	result := shell.Run(nativetest.Python(t), "-m", "unittest", "discover", "-v", "-s", filepath.Join(python, "tests"))
	nativetest.Contains(t, result.Err, "test_tuner", "test_opencl")
	// Python's skips become Go's, so that CI sees them.
	for _, skipped := range regexp.MustCompile(`(?m)^(\w+).* \.\.\. skipped (.*)$`).FindAllStringSubmatch(result.Err, -1) {
		t.Run(skipped[1], func(t *testing.T) { t.Skip(skipped[2]) })
	}
}

func TestCuPyAndTritonOnASimulatedGPU(t *testing.T) {
	root := testenv.Root(t)
	python, tools := filepath.Join(root, "tools", "python"), filepath.Join(root, ".tools", "triton", "bin")
	if _, err := os.Stat(filepath.Join(tools, "ptxas")); err != nil {
		t.Skip("Triton is not installed; `make setup` installs it")
	}
	shell := nativetest.NewShell(t, "PYTHONPATH="+python, "TUNEDB_LIBRARY="+nativetest.Library(t), "TUNEDB_COMMAND="+nativetest.Tunedb(t),
		"TRITON_CACHE_DIR="+t.TempDir(), "TRITON_PTXAS_PATH="+filepath.Join(tools, "ptxas"))
	result := shell.Run(filepath.Join(tools, "python3"), "-m", "unittest", "discover", "-v", "-s", filepath.Join(python, "tests", "simulated"))
	nativetest.Contains(t, result.Err, "test_cupy", "test_triton")
}
