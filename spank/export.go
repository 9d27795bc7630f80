// The plugin's Go library, built with -buildmode=c-shared. The C front loads it
// into slurmstepd for a step that may be profiled, and calls it once.
package main

// #include "front/step_library.h"
import "C"

import (
	"fmt"
	"strings"
	"unsafe"
)

//export commprof_begin_step
func commprof_begin_step(shared *C.struct_commprof_step) {
	// A panic would take slurmstepd, and the job, with it.
	defer func() {
		if problem := recover(); problem != nil {
			shared.error = C.CString(fmt.Sprint("internal error: ", problem))
		}
	}()

	step := step{
		configPath: C.GoString(shared.config_path), libraryDir: C.GoString(shared.library_dir),
		offFile: C.GoString(shared.off_file), options: C.GoString(shared.options), hasOption: shared.options != nil,
		wholeJob: bool(shared.whole_job), policyJob: bool(shared.policy_job),
		jobID: uint32(shared.job_id), stepID: uint32(shared.step_id), uid: uint32(shared.uid), gid: uint32(shared.gid),
		environment: map[string]string{},
	}
	for _, group := range unsafe.Slice(shared.groups, max(shared.group_count, 0)) {
		step.groups = append(step.groups, uint32(group))
	}
	for _, argument := range unsafe.Slice(shared.arguments, shared.argument_count) {
		step.arguments = append(step.arguments, C.GoString(argument))
	}
	for entry := shared.environment; entry != nil && *entry != nil; entry = &unsafe.Slice(entry, 2)[1] {
		name, value, _ := strings.Cut(C.GoString(*entry), "=")
		step.environment[name] = value
	}

	changes, locks, err := step.begin()
	if err != nil {
		shared.error = C.CString(err.Error())
	}
	for i, fd := range locks {
		shared.locks[i] = C.int(fd)
	}
	slots := shared.changes[:len(shared.changes)-1] // the last stays NULL
	for i, change := range changes {
		if change.Value == "" {
			slots[i] = C.CString(change.Name)
		} else {
			slots[i] = C.CString(change.Name + "=" + change.Value)
		}
	}
}

func main() {}
