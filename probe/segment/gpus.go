package segment

import (
	"slices"
	"strings"
)

// GPUVariables show that a process has been given GPUs, unless they are empty or have one of the values that Slurm sets for none.
const (
	GPUVariables = "SLURM_JOB_GPUS SLURM_STEP_GPUS CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES ZE_AFFINITY_MASK"
	NoGPUs       = "NoDevFiles -1"
)

// HasGPUs reads a process's environment as the probe reads its own.
func HasGPUs(valueOf func(name string) string) bool {
	return slices.ContainsFunc(strings.Fields(GPUVariables), func(name string) bool {
		value := valueOf(name)
		return value != "" && !slices.Contains(strings.Fields(NoGPUs), value)
	})
}
