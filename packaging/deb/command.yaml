  - {dst: /etc/commprof, type: dir}
  - {src: usr/bin/commprof, dst: /usr/bin/commprof}
  - {src: "usr/lib/commprof/{lib*.so,commprof-step,link-front,mpi-starter,mpi-calibrator,apptainer-env.sh}", dst: /usr/lib/commprof/}
  - {src: usr/lib/commprof/preload, dst: /usr/lib/commprof/preload, type: tree}
  - {src: usr/include/*, dst: /usr/include/}
  - {src: usr/share/commprof, dst: /usr/share/commprof}
  - {src: usr/share/doc, dst: /usr/share/doc}
  - {src: ../../commprof, dst: /usr/share/doc/commprof/etc, type: symlink}
  - {src: usr/share/man, dst: /usr/share/man}
  - {src: usr/share/bash-completion/completions/commprof, dst: /usr/share/bash-completion/completions/}
  - {src: usr/share/fish/vendor_completions.d/commprof.fish, dst: /usr/share/fish/vendor_completions.d/}
  - {src: usr/share/zsh/site-functions/_commprof, dst: /usr/share/zsh/vendor-completions/}
  - {src: control/lintian-overrides, dst: /usr/share/lintian/overrides/commprof}
description: |
  MPI profiler for Slurm: the command and the probe
  commprof finds out where an MPI job loses its time, with no change to the
  program. Every host needs this package. By itself it gives "commprof run".
depends: ["libc6 (>= ${GLIBC})"]
# For names in other scripts in the PDF. The server's package insists on them.
recommends: [fonts-noto-core, fonts-wqy-microhei, fonts-symbola, fonts-unifont]
