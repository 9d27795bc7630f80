package profile

import "time"

// Skews gives how far each node's clock was ahead of the controller's, where that is more than a launch takes. Both dated each step.
// A launch can only be late, so the quickest tells most.
func (p *Profile) Skews() map[string]time.Duration {
	const launching = 2 * time.Second
	accounted := map[string]time.Time{}
	for _, step := range p.Job.Steps {
		if accounted[step.ID].IsZero() {
			accounted[step.ID] = step.Start
		}
	}
	skews := map[string]time.Duration{}
	for _, step := range p.Steps {
		if start := accounted[step.ID]; !start.IsZero() {
			if least, seen := skews[step.Node]; !seen || step.Start.Sub(start) < least {
				skews[step.Node] = step.Start.Sub(start)
			}
		}
	}
	for node, skew := range skews {
		if skew.Abs() <= launching {
			delete(skews, node)
		}
	}
	return skews
}
