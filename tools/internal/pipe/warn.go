package pipe

import "log/slog"

// maxWarnings keeps a client that never reads standard error from being blocked by it.
const maxWarnings = 32

// A warner logs each warning once.
type warner struct {
	log  *slog.Logger
	said map[string]bool
}

func (w *warner) warn(text string) {
	if !w.said[text] && len(w.said) < maxWarnings {
		w.said[text] = true
		w.log.Warn(text)
	}
}
