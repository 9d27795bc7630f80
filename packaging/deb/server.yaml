  - {src: usr/lib/systemd/system/commprof-server.service, dst: /lib/systemd/system/}
  - {src: usr/lib/systemd/system/commprof-relay.service, dst: /lib/systemd/system/}
  - {src: usr/lib/sysusers.d/commprof.conf, dst: /usr/lib/sysusers.d/}
description: |
  MPI profiler for Slurm: the cluster's service
  The service that merges profiles, mails reports and answers queries, and its
  account. It is for one host of a cluster. A host with neither MUNGE nor
  sackd needs it too, for its relay.
depends: ["commprof (= ${VERSION})", systemd | systemd-standalone-sysusers | systemd-sysusers,
  fonts-noto-core, fonts-wqy-microhei, fonts-symbola, fonts-unifont]
scripts: {postinstall: control/postinst, preremove: control/prerm, postremove: control/postrm}
