package engine

import (
	"cmp"
	"log/slog"
	"sync"
)

// maxWarnings bounds the warnings of one handle, and the memory of them.
const maxWarnings = 100

// A Log gives each of a handle's warnings once.
type Log struct {
	logger *slog.Logger

	mu     sync.Mutex
	warned map[string]bool
	damage error
}

// NewLog returns a log that writes to logger.
func NewLog(logger *slog.Logger) *Log { return &Log{logger: logger, warned: map[string]bool{}} }

// Warn logs a warning, unless it was logged before or err is nil.
func (l *Log) Warn(message string, err error) {
	if err == nil {
		return
	}
	l.mu.Lock()
	fresh := !l.warned[err.Error()] && len(l.warned) < maxWarnings
	if fresh {
		l.warned[err.Error()] = true
	}
	l.mu.Unlock()
	if fresh {
		l.logger.Warn(message, "cause", err)
	}
}

// WarnOfDamage logs that a read went around damage, unless err is nil.
func (l *Log) WarnOfDamage(err error) {
	if err == nil {
		return
	}
	l.mu.Lock()
	l.damage = cmp.Or(l.damage, err)
	l.mu.Unlock()
	l.Warn("some stored results cannot be read; run `tunedb repair`", err)
}

// Damage returns the first damage that a read went around, or nil.
func (l *Log) Damage() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.damage
}

// Mended says that the damage so far is gone.
func (l *Log) Mended() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.damage = nil
}
