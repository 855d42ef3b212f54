package tune

// MarkOwn notes that the measured work-group size is the one that the host would
// have used by itself. The mark is a Group that repeats the size, which every stored format keeps.
func (m *Measurement) MarkOwn() {
	if m.Config.IsLocal() {
		m.Group, _ = m.Config.Local()
	}
}

// IsOwn reports whether a host called [Measurement.MarkOwn] before it stored the
// measurement. The driver's choice carries no mark.
func (m *Measurement) IsOwn() bool { return m.Updated != 0 && !m.Group.IsZero() && m.Config.IsLocal() }
