  - {src: usr/lib/systemd/system/commprof-xdmod-*, dst: /lib/systemd/system/}
description: |
  MPI profiler for Slurm: the Open XDMoD module
  The timers that export commprof's figures and load them into Open XDMoD. It is
  for the server's host and XDMoD's. "commprof xdmod install" adds the realm.
depends: ["commprof (= ${VERSION})"]
scripts: {postinstall: control/postinst, preremove: control/prerm, postremove: control/postrm}
