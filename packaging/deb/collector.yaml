  - {src: usr/lib/systemd/system/commprof-collector.service, dst: /lib/systemd/system/}
description: |
  MPI profiler for Slurm: the compute node's service
  The service that sends ranks' counters to the accounting database. It is for
  every compute node.
depends: ["commprof (= ${VERSION})"]
scripts: {postinstall: control/postinst, preremove: control/prerm, postremove: control/postrm}
