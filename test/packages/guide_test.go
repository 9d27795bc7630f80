package packages

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"commprof/internal/release"
	"commprof/store"
	"commprof/test/rig"
)

const (
	firstJob = "2" // after doctor's
	ring     = "--wrap 'srun ./app'"
	// heldRing runs once, and again when the file "go" appears.
	heldRing = "--wrap 'srun ./app; touch held; until rm go; do sleep 0.2; done 2>/dev/null; rm held; srun ./app'"
	link     = "readlink /usr/lib/commprof/spank_commprof.so"
	settings = "stat -c '%n %U %a' /etc/commprof/*; cksum /etc/commprof/*"
)

// TestGuide takes a site through the life of an installation. All that it sees of this checkout is packages.
func TestGuide(t *testing.T) {
	shell := slowShell(t)
	shell.Must(rig.Path("test", "packages", "make-root"), os.Getenv(siteVariable))
	nextSlurm := fillShare(shell)
	s := bootSite(shell)
	s.on(login, asUser("cp /srv/app ."))

	s.stage("install", install)
	before := s.on(head, settings) + s.on(node, settings)
	s.stage("the collector restarts under a job", func(s site) {
		s.duringAJob(func() {
			s.on(node, "systemctl restart commprof-collector; systemctl stop commprof-collector; ls /run/commprof/*/steps/*")
			// The collector does without an answer from scontrol, so only this shows that its unit lets it ask.
			s.on(node, `printf '[Service]\nExecStartPre=scontrol show job' |
				install -D -m 644 /dev/stdin /run/systemd/system/commprof-collector.service.d/ask.conf
				systemctl daemon-reload; systemctl start commprof-collector; rm -r /run/systemd/system/commprof*; systemctl daemon-reload`)
		})
	})
	s.stage("Postfix's setgid sendmail", func(s site) { s.mailsBySendmail("by .*Postfix, from userid") })
	s.stage("confined further", func(s site) {
		s.follow("The services / Confining the server further")
		s.reported(s.submit(ring))
		expect(s.T, s.on(head, status("commprof-server")), "NoNewPrivs:\t1", "Seccomp:\t2", "CapBnd:\t0000000000000000")
	})
	s.stage("relay", relay)
	s.stage("export for XDMoD", func(s site) {
		s.on(head, `apt-get install -y ./commprof-xdmod_*.deb; install -d -o commprof -g alice -m 2750 /var/lib/commprof-xdmod
			systemctl enable --now commprof-xdmod-export.timer; systemctl start commprof-xdmod-export`)
		expect(s.T, s.on(head, asUser("cat /var/lib/commprof-xdmod/*.jsonl")), `"application":"app"`)
	})

	s.stage("remove", remove)
	s.stage("RPMs", rpms)
	s.stage("a new install has the old reports", func(s site) {
		s.follow(`Install / [256]\..*`)
		expect(s.T, s.on(login, asUser("commprof report "+firstJob)), "MPI_Send")
	})
	s.packages = "/srv/newer"
	s.stage("upgrade", upgrade)
	if after := s.on(head, settings) + s.on(node, settings); after != before {
		t.Errorf("the configuration was\n%s\nand is\n%s", before, after)
	}
	s.packages = "/srv/next-slurm"
	s.stage("two fronts", func(s site) { twoFronts(s, nextSlurm) })
	s.stage("Exim's setuid sendmail", exim)
	s.stage("Slurm's upgrade moves the link", func(s site) { upgradeSlurm(s, nextSlurm) })
	s.stage("delete the data", func(s site) {
		s.follow("Remove.*")
		for _, host := range []string{head, node} {
			if left := s.on(host, "find /etc /usr /var/spool /var/lib /run -xdev -name '*commprof*'; "+
				"grep commprof /etc/passwd /etc/group || true"); left != "" {
				s.T.Errorf("%s still has:\n%s", host, left)
			}
		}
	})
	for _, b := range s.guide {
		if !b.ran {
			t.Errorf("never run, under %q:\n%s", b.headings, b.script)
		}
	}
}

func status(unit string) string {
	return "cat /proc/$(systemctl show --value --property MainPID " + unit + ")/status"
}

// duringAJob does something between the two steps of a job, whose report must then have both.
func (s site) duringAJob(work func()) {
	job := s.submit(heldRing)
	s.await(login, "test -e /home/alice/held")
	work()
	s.on(login, asUser("touch go"))
	s.reported(job)
	if report := rig.ParseReport(s.T, s.on(login, asUser("commprof report --format json "+job))); len(report.Worlds) != 2 {
		s.T.Errorf("job %s has %d of its 2 runs", job, len(report.Worlds))
	}
}

func install(s site) {
	s.on(head, "! command -v commprof && ! test -e "+rig.Path("Makefile"))
	start := time.Now()
	s.follow("Install / .*")
	s.reported(firstJob)
	s.T.Logf("from the packages to an MPI job's mail: %.0f seconds", time.Since(start).Seconds())

	expect(s.T, s.on(head, settings), "commprof.toml root 644", "server.password commprof 600", "collector.password root 600")
	expect(s.T, s.on(node, settings), "collector.password root 600")
	expect(s.T, s.on(head, status("commprof-server")), "Uid:\t"+s.on(head, "id -u commprof"), "CapEff:\t0000000000000000")
	expect(s.T, s.on(node, status("commprof-collector")), "NoNewPrivs:\t1", "Seccomp:\t2", "CapBnd:\t00000000000000ea")
	expect(s.T, s.try(node,
		"nsenter --mount --target $(systemctl show --value --property MainPID commprof-collector) touch /etc/x /home/x").Stderr,
		"'/etc/x': Read-only", "'/home/x': Read-only")
	expect(s.T, s.on(login, asUser("man commprof-report; commprof run -- mpirun --oversubscribe -n 2 ./app 2>&1")),
		"COMMPROF-REPORT(1)", "MPI_Send")
	for host, unit := range map[string]string{head: "commprof-server", node: "commprof-collector"} {
		s.T.Log(s.on(host, "systemd-analyze verify "+unit+".service; systemd-analyze security "+unit+" | tail -n 1"))
	}
}

// withSettings runs the server on a changed configuration for a while.
func (s site) withSettings(edit string, work func()) {
	s.on(head, "cp -p /etc/commprof/commprof.toml /root; sed -i '"+edit+"' /etc/commprof/commprof.toml; systemctl restart commprof-server")
	work()
	s.on(head, "mv /root/commprof.toml /etc/commprof; systemctl restart commprof-server")
}

func (s site) mailsBySendmail(received string) {
	s.withSettings("/^smtp =/d", func() { s.reported(s.submit(ring)) })
	s.on(head, "grep '^Received: "+received+"' /var/mail/alice")
}

func exim(s site) {
	s.on(head, `debconf-set-selections <<<'exim4-config exim4/dc_other_hostnames string example.org'
		apt-get install -y --no-install-recommends /var/cache/exim/*.deb
		rm /etc/systemd/system/commprof-server.service.d/smtp-only.conf; systemctl daemon-reload`)
	s.mailsBySendmail("from commprof .* with local (Exim")
}

func relay(s site) {
	s.on(head, "cd /home; umask 077; openssl rand -hex 32 >relay.secret; install -o commprof -m 600 relay.secret /etc")
	s.withSettings(
		`/^\[server]/a relay_secret_file = "/etc/relay.secret"`, func() {
			s.on(login, "apt-get install -y ./commprof-server_*.deb; cp -p /etc/commprof/commprof.toml /root; systemctl stop munge")
			s.on(login, "install -o commprof -m 600 /home/relay.secret /etc")
			s.on(head, "scp /etc/commprof/commprof.toml login1:/etc/commprof")
			s.on(login, "systemctl start commprof-relay")
			expect(s.T, s.await(login, asUser("commprof report "+firstJob)), "MPI_Send")
			s.on(login, "apt-get purge -y commprof-server; mv /root/commprof.toml /etc/commprof; systemctl start munge")
		})
}

func upgrade(s site) {
	s.duringAJob(func() {
		expect(s.T, s.follow("Upgrade"), fmt.Sprint("bring the tables to version ", store.SchemaVersion()+1))
	})
	for host, unit := range map[string]string{head: "commprof-server", node: "commprof-collector"} {
		expect(s.T, s.on(host, "systemctl is-enabled "+unit+"; /proc/$(systemctl show --value --property MainPID "+unit+")/exe version"),
			"commprof "+newerVersion())
	}
	s.on(node, "! dpkg --status commprof-server")
	s.reported(firstJob)
}

func twoFronts(s site, next string) {
	own := s.on(node, link)
	s.follow("Upgrade Slurm")
	for _, host := range []string{login, node} {
		expect(s.T, s.on(host, "ls /usr/lib/commprof"), own, "spank_commprof-"+next+".so")
		expect(s.T, s.on(host, link), own)
	}
	s.reported(s.submit(ring))

	// With only the wrong front, jobs still run.
	ownPackage := "commprof-slurm-" + strings.TrimSuffix(strings.TrimPrefix(own, "spank_commprof-"), ".so")
	expect(s.T, s.on(login, "apt-get remove -y "+ownPackage+" 2>&1"), "until you install "+ownPackage)
	expect(s.T, s.on(login, asUser("srun hostname 2>&1")), "Incompatible", node)
	expect(s.T, s.on(login, "apt-get install -y ./"+ownPackage+"_*.deb >&2; "+link), own)
}

// The next Debian's Slurm declares its account, which is there already, in words that this systemd may not know.
func upgradeSlurm(s site, next string) {
	s.on(login, `ln -sf /bin/true /usr/bin/systemd-sysusers
		apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-confold /var/cache/next-slurm/*.deb`)
	expect(s.T, s.on(login, link), next)
	expect(s.T, s.on(login, asUser("sbatch --version; sbatch --help")), " "+next+".", "--profile-comm")
}

func remove(s site) {
	s.follow("Remove")
	s.isWithoutCommprof()
	s.on(head, "id commprof")
	s.on(node, "test -d /var/spool/commprof")
	expect(s.T, s.on(login, asUser("srun --ntasks=2 ./app")), "2 ranks add up to 1")
}

func (s site) isWithoutCommprof() {
	s.T.Helper()
	for _, host := range []string{head, node} {
		if left := s.on(host,
			"find /usr /etc/systemd/system/*.wants -name '*commprof*'; pgrep --list-full --exact commprof || true"); left != "" {
			s.T.Errorf("%s still has:\n%s", host, left)
		}
	}
}

// Debian's rpm knows of no other package, so it cannot check what these need.
func rpms(s site) {
	const rpm = "rpm --nodeps --dbpath /var/lib/rpm "
	for host, own := range map[string]string{head: "./commprof-{server,xdmod}-*.rpm", node: "./commprof-collector-*.rpm", login: ""} {
		s.on(host, rpm+"--install ./commprof-[0-9]*.rpm ./commprof-slurm-*.rpm "+own)
	}
	s.follow(`Install / [56]\..*`)
	pid := s.on(node, "pgrep --exact commprof")
	s.duringAJob(func() {
		for _, host := range []string{head, node, login} {
			s.on(host, rpm+"--freshen /srv/offline/*.rpm")
		}
	})
	if s.on(node, "systemctl is-enabled --quiet commprof-collector; pgrep --exact commprof") == pid {
		s.T.Error("the upgrade did not restart the collector")
	}
	for _, host := range []string{head, node, login} {
		s.on(host, "sed -i /spank_commprof/d /etc/slurm/plugstack.conf; "+rpm+"--erase $(rpm --dbpath /var/lib/rpm --query --all)")
	}
	s.isWithoutCommprof()
}

func newerVersion() string { return release.Version() + ".1" }

// fillShare builds what the hosts will see, and returns the next Slurm's release.
func fillShare(shell rig.Shell) string {
	version, headers := release.Version(), filepath.Join(os.Getenv(siteVariable), "next-slurm", "usr", "include")
	tarball := rig.Path("dist", "commprof-"+version+".tar.gz")
	own := strings.TrimSpace(shell.Must(rig.Path("packaging", "slurm-release"), "cc"))
	shell = shell.With("DIST="+rig.Path("dist"), "V="+version, "OWN="+own)
	shell.Must("bash", "-ec", `mkdir -p share/{first,newer,next-slurm,offline} tree
		cp "$DIST"/commprof{,-collector,-server,-xdmod,-slurm-"$OWN"}{_"$V"_*.deb,-"$V"-*.rpm} share/first`)
	rig.OpenMPI().Build(shell, "share/app", rig.App("ring.c"))

	// A site's own build, with no network and no module at hand. Its release is higher than that of dist/.
	shell.With("GOMODCACHE="+shell.Folder+"/no-modules").Must("unshare", "--net",
		"rpmbuild", "-tb", "--nodeps", tarball, "--define", "dist .site",
		"--define", "_topdir "+shell.Folder+"/rpmbuild", "--define", "_dbpath "+shell.Folder+"/rpmbuild/database")
	shell.Must("sh", "-c", "mv rpmbuild/RPMS/*/*.rpm share/offline")

	// The next commprof differs in its version, and has one more migration.
	shell.Must("tar", "-xf", tarball, "-C", "tree", "--strip-components=1")
	shell.Write("tree/internal/release/VERSION", newerVersion()+"\n")
	shell.Write(fmt.Sprintf("tree/store/migrations/%05d_newer.sql", store.SchemaVersion()+1),
		"-- +goose Up\nCREATE TABLE commprof_newer (id INT PRIMARY KEY);\n")
	nfpm := "NFPM=" + rig.Path("build", "tools", "nfpm")
	shell.Must(makeIn("tree", "deb", nfpm)...)
	shell.Must("sh", "-c", "cp tree/dist/* share/newer")
	shell.Must(makeIn("tree", "deb", nfpm, "SLURM_INCLUDE="+headers)...)
	shell.Must("sh", "-c", "cp tree/dist/* share/next-slurm; chmod -R a+rX share")
	return strings.TrimSpace(shell.Must(rig.Path("packaging", "slurm-release"), "cc", "-I"+headers))
}
