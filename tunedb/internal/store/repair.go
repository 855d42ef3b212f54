package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tunedb/tunedb/tunedb/internal/engine"
	"github.com/tunedb/tunedb/tunedb/internal/entry"
	"github.com/tunedb/tunedb/tunedb/internal/mirror"
	"github.com/tunedb/tunedb/tunedb/internal/stack"
	"github.com/tunedb/tunedb/tunedb/internal/table"
)

// Repair mends the damage that a check has found, and fills in what was lost
// and where each file is kept. It may be stopped at any point and run again:
// it deletes no damaged file, and a loss is on the disk before it becomes final.
func (l *Lock) Repair(ctx context.Context, found []engine.Damage) error {
	if err := os.MkdirAll(l.store.Path(damagedDir), 0o777); err != nil {
		return err
	}
	damagedIn := func(dir string) bool {
		return slices.ContainsFunc(found, func(d engine.Damage) bool { return filepath.Dir(d.File) == dir })
	}
	mirrorDir, keptMirror := l.store.Mirror().Dir, ""
	mirrorDamaged := damagedIn(mirrorDir)
	if damagedIn(l.store.Path(snapshotDir)) {
		// A mirror with no seal may hold more than could be read here.
		mirrorDamaged = mirrorDamaged || l.store.Mirror().Identity() == ""
		if err := l.repairSnapshot(ctx, found, mirrorDamaged); err != nil {
			return err
		}
	}
	if mirrorDamaged {
		keptMirror = l.store.Path(damagedDir, mirror.DirName+"-"+randomName()+keptExt)
		if err := os.Rename(mirrorDir, keptMirror); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	// Batches wait until now, so that they are added to whole summaries.
	if err := l.repairSpool(ctx); err != nil {
		return err
	}
	if err := l.keepAside(); err != nil {
		return err
	}
	for i := range found {
		l.describe(&found[i], keptMirror)
	}
	return nil
}

// repairSnapshot rewrites the snapshot from all that can be read of it and of the mirror.
func (l *Lock) repairSnapshot(ctx context.Context, found []engine.Damage, keepMirror bool) error {
	entries := l.store.NewSorter(entry.Join)
	defer entries.Close()
	seal, _ := l.store.Mirror().Seal() // a damaged one is among what was found
	mirrorGaps, err := l.store.Mirror().Salvage(ctx, seal, entries.Add)
	if err != nil {
		return err
	}
	for _, segment := range slices.Concat(l.view.segments, l.view.missing()) {
		path, gaps := l.store.Path(snapshotDir, segment.name), []table.Gap{{Before: table.End}}
		if !strings.Contains(segment.name, "*") {
			damaged := slices.ContainsFunc(found, func(d engine.Damage) bool { return d.File == path })
			if gaps, err = l.salvage(path, damaged, entries); err != nil {
				return err
			}
		}
		if seal != nil && seal.Generation >= segment.last {
			gaps = slices.DeleteFunc(gaps, func(gap table.Gap) bool { return !slices.ContainsFunc(mirrorGaps, gap.Overlaps) })
		}
		if err := l.noteLoss(path, gaps); err != nil {
			return err
		}
	}
	if keepMirror {
		return l.commitWhole(ctx, entries)
	}
	return l.ReplaceSnapshot(ctx, entries)
}

// repairSpool folds the spool, and what is left of the files that were set aside from it.
func (l *Lock) repairSpool(ctx context.Context) error {
	if err := l.Fold(ctx); err != nil {
		return err
	}
	names, err := list(l.store.Path(damagedDir), asideExt)
	for _, name := range names {
		if name = strings.TrimSuffix(name, asideExt); err == nil && isSpooled(name) {
			err = l.respool(ctx, name)
		}
	}
	if err := cmp.Or(err, l.refresh()); err != nil {
		return err
	}
	return l.Fold(ctx)
}

func (l *Lock) respool(ctx context.Context, name string) error {
	aside := l.store.Path(damagedDir, name+asideExt)
	entries := l.store.NewSorter(entry.Join)
	defer entries.Close()
	gaps, err := l.salvage(aside, true, entries)
	if err == nil {
		err = l.noteLoss(aside, gaps)
	}
	// In two steps, so that a kill between them neither loses it nor counts it twice.
	if err == nil {
		err = l.install(aside, func(out io.Writer) error { return entries.Write(ctx, out) })
	}
	if err != nil {
		return err
	}
	return os.Rename(aside, l.store.Path(spoolDir, name))
}

// salvage adds what can be read of a table, and keeps a copy of a damaged one.
func (l *Lock) salvage(path string, damaged bool, to *stack.Sorter) ([]table.Gap, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	gaps := table.Salvage(data, func(key, value []byte) bool {
		valid := entry.Validate(key, value) == nil
		if valid && entry.Portable(key) {
			to.Add(key, value)
		}
		return valid
	})
	// A repair that was stopped has made the copy, and may have mended the file.
	if kept := l.damagedPath(path, keptExt); damaged && !exists(kept) {
		err = l.installBytes(kept, data)
	}
	return gaps, cmp.Or(err, to.Err())
}

// noteLoss writes down what is lost with a file. The note counts as damage until
// a repair gets to its end, so that one which is stopped cannot hide the loss.
func (l *Lock) noteLoss(path string, gaps []table.Gap) error {
	if len(gaps) == 0 {
		return nil
	}
	return l.installBytes(l.damagedPath(path, lostExt+asideExt), []byte(describeGaps(gaps)+"\n"))
}

func describeGaps(gaps []table.Gap) string {
	const mostNamed = 5
	var places []string
	for _, gap := range gaps[:min(len(gaps), mostNamed)] {
		switch open := slices.Equal(gap.Before, table.End); {
		case gap.After == nil && open:
			places = append(places, "anywhere")
		case gap.After == nil:
			places = append(places, "before "+entry.Name(gap.Before))
		case open:
			places = append(places, "after "+entry.Name(gap.After))
		default:
			places = append(places, "between "+entry.Name(gap.After)+" and "+entry.Name(gap.Before))
		}
	}
	if len(gaps) > mostNamed {
		places = append(places, fmt.Sprintf("in %d more places", len(gaps)-mostNamed))
	}
	return "what it held " + strings.Join(places, ", and ") + ", unless another file had a copy"
}

// keepAside leaves the files that were set aside to the user.
func (l *Lock) keepAside() error {
	names, err := list(l.store.Path(damagedDir), asideExt)
	for _, name := range names {
		kept := strings.TrimSuffix(name, asideExt)
		if filepath.Ext(kept) != lostExt {
			kept += keptExt
		}
		err = cmp.Or(err, os.Rename(l.store.Path(damagedDir, name), l.store.Path(damagedDir, kept)))
	}
	os.Remove(l.store.Path(damagedDir)) // if it is empty
	return err
}

// describe fills in what became of a damaged file.
func (l *Lock) describe(d *engine.Damage, keptMirror string) {
	note, _ := os.ReadFile(l.damagedPath(d.File, lostExt)) // there is none if nothing was lost
	d.Lost = strings.TrimSpace(string(note))
	kept := l.damagedPath(d.File, keptExt)
	if filepath.Dir(d.File) == l.store.Mirror().Dir {
		kept = keptMirror
	}
	if exists(kept) {
		d.Kept = kept
	}
}

// damagedPath returns the path of a file's copy or note among the damaged files.
func (l *Lock) damagedPath(path, ext string) string {
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), asideExt), lostExt)
	return l.store.Path(damagedDir, strings.ReplaceAll(name, "*", "missing")+ext)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// install writes a file that appears whole, and outlasts a loss of power.
func (l *Lock) install(path string, write func(io.Writer) error) error {
	temp, err := l.store.writeTemp(holderPrefix, write)
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	return l.moveDurably(temp, path)
}

func (l *Lock) installBytes(path string, data []byte) error {
	return l.install(path, func(out io.Writer) error {
		_, err := out.Write(data)
		return err
	})
}
