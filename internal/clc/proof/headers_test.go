package proof

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tunedb/tunedb/tunedb/tune"
)

func TestHeadersAreThoseOfTheDriver(t *testing.T) {
	const good, bad = "#define ID get_global_id(0)\n", "#define ID get_local_id(0)\n"
	type files = map[string]string
	for name, c := range map[string]struct {
		include string
		files   files
		want    string
	}{
		"relative to the process":  {`"id.h"`, files{"b/id.h": good}, "free"},
		"copies of one text":       {`<id.h>`, files{"id.h": good, "a/id.h": good}, "free"},
		"the working directory":    {`"id.h"`, files{"id.h": good, "a/id.h": bad}, "unsure"},
		"a rival that is not read": {`"id.h"`, files{"id.h": good + "#if 0\n#include <x.h>\n#endif", "x.h": "1", "a/x.h": "2"}, "free"},
		"beside the real file":     {`"main.h"`, files{"b/main.h": `#include "id.h"`, "b/id.h": bad, "a/id.h": good}, "bound"},
		"beside either copy":       {`"main.h"`, files{"a/main.h": `#include "id.h"`, "b/main.h": `#include "id.h"`, "a/id.h": good, "b/id.h": bad}, "unsure"},
		"never beside for angles":  {`"lib/main.h"`, files{"a/lib/main.h": "#include \"id.h\"\n#include <id.h>", "a/lib/id.h": good, "b/id.h": bad}, "bound"},
		"one name for two files":   {"\"lib/id.h\"\n#include <lib/main.h>", files{"a/lib/id.h": good, "b/lib/main.h": `#include "id.h"`, "id.h": bad}, "unsure"},
		"up from a link":           {`"link/main.h"`, files{"a/deep/main.h": `#include "../id.h"`, "a/id.h": bad, "id.h": good}, "bound"},
		"named on one branch":      {"\"main.h\"", files{"main.h": "#ifdef cl_x\n#define H <x.h>\n#else\n#define H <y.h>\n#endif\n#include H", "x.h": good, "y.h": good}, "free"},
		"once under two names":     {"\"id.h\"\n#include \"a/id.h\"", files{"a/id.h": "#pragma once\n" + good}, "unsure"},
		"a header of itself":       {`"a/id.h"`, files{"a/id.h": "#pragma once\n#include \"../a/id.h\"\n" + good}, "free"},
		"absent":                   {`"id.h"`, nil, "unsure"},
	} {
		cwd := t.TempDir()
		for file, text := range c.files {
			write(t, filepath.Join(cwd, file), text)
		}
		if err := os.Symlink("a/deep", filepath.Join(cwd, "link")); err != nil {
			t.Fatal(err)
		}
		k := tune.Kernel{Name: "k", Options: "-I a -Ib", Source: kernel("#include " + c.include + "\n@ o[x] = ID;")}
		k.Headers = Headers(k.Source, k.Options, cwd)
		if v := Of(k); outcome(v) != c.want {
			t.Errorf("%s: %s, not %s: %s\n%q", name, outcome(v), c.want, v, k.Headers)
		}
	}
}
