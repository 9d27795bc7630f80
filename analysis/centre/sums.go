package centre

// Add leaves a sum null until a job has measured it.
func (s *Sums) Add(other *Sums) {
	s.Jobs += other.Jobs
	s.MPIJobs += other.MPIJobs
	s.IncompleteJobs += other.IncompleteJobs
	s.Ranks += other.Ranks
	values := other.always()
	for i, sum := range s.always() {
		*sum += *values[i]
	}
	measured := other.optional()
	for i, sum := range s.optional() {
		if value := *measured[i]; value != nil {
			if *sum == nil {
				*sum = new(float64)
			}
			**sum += *value
		}
	}
}

func (s *Sums) always() [15]*float64 {
	return [...]*float64{
		&s.CoreSeconds, &s.JudgedCoreSeconds, &s.LostCoreSeconds, &s.RankSeconds, &s.MPISeconds, &s.WaitSeconds, &s.PointToPointSeconds,
		&s.CollectiveSeconds, &s.IOSeconds, &s.UsefulSeconds, &s.SlowestSeconds, &s.SpanSeconds, &s.BytesSent, &s.Messages, &s.MessageBytes,
	}
}

func (s *Sums) optional() [4]**float64 {
	return [...]**float64{&s.Instructions, &s.Cycles, &s.Flops, &s.FlopSeconds}
}

// arePlausible is false for a sum that no database would take, or that would spoil every total that it joined.
func (s *Sums) arePlausible() bool {
	const most = 1e30
	plausible := true
	for _, sum := range s.always() {
		plausible = plausible && *sum >= 0 && *sum < most
	}
	for _, sum := range s.optional() {
		plausible = plausible && (*sum == nil || **sum >= 0 && **sum < most)
	}
	return plausible
}
