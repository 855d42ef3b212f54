package lookup

import (
	"fmt"
	"strings"
)

// Warnings says what is amiss in the descriptions that the site was prepared
// with: a source that could not be used, or a required size above the limits.
func (s *Site) Warnings() (warnings []string) {
	if s.kernel.Source != "" && len(s.analysis.Features) == 0 && len(s.analysis.Notes) > 0 {
		warnings = append(warnings, fmt.Sprintf("the answers for kernel %s do not rest on its source (%s)", s.kernel.Name, strings.Join(s.analysis.Notes, "; ")))
	}
	if conflict := s.requiredSizeConflict(); conflict != "" {
		warnings = append(warnings, conflict)
	}
	return warnings
}

func (t *target) requiredSizeConflict() string {
	required := t.kernel.RequiredSize
	if t.checkGroup(required) == nil {
		return ""
	}
	limit := fmt.Sprintf("%d work-items", t.limits.MaxItems)
	if t.limits.MaxItems == 0 || required.Items() <= t.limits.MaxItems {
		limit = fmt.Sprint(t.limits.MaxExtents, " in each dimension")
	}
	return fmt.Sprintf("kernel %s requires the work-group size %v, which exceeds the limit of %s; the driver may refuse it", t.kernel.Name, required, limit)
}
