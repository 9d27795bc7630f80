package probe_test

import (
	"fmt"
	"testing"

	"commprof/probe/segment"
	"commprof/test/rig"
)

// The probe and the helper must make the same fingerprint, whether a file's two ends overlap, meet or lie apart.
func TestAProgramWithoutABuildIDIsNamedAfterItIsReplaced(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	mpi.Build(shell, "other", rig.App("glutton.c"), "-Wl,--build-id=none")
	for _, size := range []int{1, segment.FingerprintSpan, 3 * segment.FingerprintSpan} {
		ballast := shell.Write("ballast.c", fmt.Sprintf("char ballast[%d] = {1};", size))
		mpi.Build(shell, "app", rig.App("ring.c"), ballast, "-Wl,--build-id=none")
		_, report := shell.Profile("sh", "-c", "./app; rm app; cp other app")
		rig.CheckSitesIn(t, rig.OnlyWorld(t, report), "ring.c")
	}
}
