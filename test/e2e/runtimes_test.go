package e2e_test

import (
	"fmt"
	"os/exec"
	"testing"

	"commprof/test/rig"
)

// These runtimes hand the job's environment to a container that lacks the probe.
func TestOtherRuntimes(t *testing.T) {
	c := startCluster(t)
	c.makeImages()
	c.shell.Must("cc", "-shared", "-fPIC", "-o", c.folder+"/pyxis.so", c.shell.Write("pyxis.c", likePyxis))
	c.onNode("head", "echo required "+c.folder+"/pyxis.so >>/etc/slurm/plugstack.conf")
	c.subtests(true, map[string]func(cluster){
		"--container": slurmsContainer, "Pyxis's options": pyxisOptions, "Charliecloud": charliecloud,
	})
}

func (c cluster) needs(program string) {
	if _, err := exec.LookPath(program); err != nil {
		c.t.Skipf("there is no %s; `make test-all` installs it", program)
	}
}

// bundle is enough of an OCI configuration for a user who is not root.
const bundle = `{"ociVersion": "1.0.0", "root": {"path": "rootfs"},
	"process": {"cwd": "/", "env": ["UCX_TLS=self"], "user": {"uid": 0, "gid": 0}},
	"mounts": [{"destination": "/proc", "source": "/proc", "options": ["rbind"]},
		{"destination": "/sys", "source": "/sys", "options": ["rbind"]},
		{"destination": "/tmp", "type": "tmpfs", "source": "tmpfs"}, {"destination": "/dev", "type": "tmpfs", "source": "tmpfs"},
		{"destination": "/dev/shm", "type": "tmpfs", "source": "tmpfs"} %s],
	"linux": {"namespaces": [{"type": "mount"}, {"type": "user"}],
		"uidMappings": [{"containerID": 0, "hostID": 61001, "size": 1}], "gidMappings": [{"containerID": 0, "hostID": 61001, "size": 1}]}}`

func slurmsContainer(c cluster) {
	c.needs("crun")
	// crun forgets a container as it ends, and Slurm would print that it cannot ask after it.
	c.onNode("head", `cd /etc/slurm; echo '{"status": "stopped"}' >stopped.json
		printf '%s\n' 'RunTimeRun="crun --cgroup-manager=disabled --root=/run/scratch/crun run --bundle %b %j.%s"' \
			'RunTimeQuery="cat /etc/slurm/stopped.json"' RunTimeKill=true RunTimeDelete=true >oci.conf`)
	for _, node := range []string{"node1", "node2"} {
		c.onNode(node, "mount -t tmpfs tmpfs /sys/fs/cgroup") // crun looks there even when it is to use no cgroup
	}
	mounts := fmt.Sprintf(
		`, {"destination": %q, "source": %[1]q, "options": ["rbind"]}, {"destination": %[2]q, "source": %[2]q, "options": ["rbind"]}`,
		c.folder+"/install/lib/commprof", "/run/commprof")
	for name, more := range map[string]string{"plain": "", "mounted": mounts} {
		c.must("sh", "-ec", "mkdir $0; cp -r image $0/rootfs", name)
		c.install(name+"/config.json", c.shell.Write(name, fmt.Sprintf(bundle, more)))
	}

	const ring, prints = " /bin/ring-mpich", "1 ranks add up to 0\n"
	for _, j := range []job{
		c.submit("srun --mpi=none --container=$PWD/plain"+ring, flag),
		c.submit("srun --mpi=none --container=$PWD/plain " + flag + ring),
		c.submit(ring, flag, "--container="+c.home("plain")),
	} {
		j.checkPrints(prints)
		j.checkUnseen("inside the container", "--container", "COMMPROF_MOUNTED")
	}
	j := c.submit("COMMPROF_MOUNTED=1 srun --mpi=none --container=$PWD/mounted"+ring, flag)
	j.checkPrints(prints)
	rig.CheckExact(c.t, j.report(), rig.RingTraffic(1))
}

func charliecloud(c cluster) {
	c.needs("ch-run")
	lib := c.folder + "/install/lib/commprof"
	c.must("sh", "-ec",
		"cp -r image charlie; mkdir -p charlie/run/commprof charlie/home charlie/mnt; touch charlie/etc/hosts charlie/etc/resolv.conf")
	const ring = "UCX_TLS=self srun --mpi=pmi2 ch-run %s ./charlie -- /bin/ring-mpich"
	// ch-run shares /tmp, where the cluster's probe lies.
	j := c.sameAsUnprofiled(fmt.Sprintf(ring, "--private-tmp"), "1 ranks add up to 0")
	j.checkUnseen("inside the container", "ch-run", "COMMPROF_MOUNTED")
	for _, script := range []string{
		"COMMPROF_MOUNTED=1 " + fmt.Sprintf(ring, "-b /run/commprof"), fmt.Sprintf(ring, "-b /run/commprof -b "+lib),
	} {
		rig.CheckExact(c.t, c.submit(script, flag).report(), rig.RingTraffic(1))
	}
}

// Neither Debian nor conda-forge has Pyxis. This plugin takes its options, but its steps run on the node.
const likePyxis = `#include <slurm/spank.h>
SPANK_PLUGIN(pyxis, 1)
int slurm_spank_init(spank_t spank, int count, char **arguments) {
    static struct spank_option options[] = {{"container-image", "X", "", 1}, {"container-name", "X", "", 1},
                                            {"container-mounts", "X", "", 1}};
    return spank_option_register(spank, options) || spank_option_register(spank, options + 1) || spank_option_register(spank, options + 2);
}`

func pyxisOptions(c cluster) {
	const show = " sh -c '" + showProbe + "'"
	for want, j := range map[string]job{
		"[libm.so.6]\n": c.submit("LD_PRELOAD=$LD_PRELOAD:libm.so.6 srun --container-image=x"+show, flag),
		"[]\n[]\n[]\n": c.submit("srun --export=PATH --container-name=x"+show+
			"; PYXIS_CONTAINER_IMAGE=x srun"+show+"; PYXIS_CONTAINER_NAME=x srun"+show, flag),
		"[]\n": c.submit(showProbe, flag, "--container-image=x"),
	} {
		j.checkPrints(want)
		j.checkUnseen("inside the container", "Pyxis", "COMMPROF_MOUNTED")
	}
	for _, srun := range []string{"COMMPROF_MOUNTED=1 srun", "srun --container-mounts=/usr/lib/commprof,/run/commprof"} {
		c.submit(srun+" --container-image=x --mpi=pmi2 ./ring-mpich", fourRanks(flag)...).checkRing()
	}
}
