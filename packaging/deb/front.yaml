  - {src: usr/lib/commprof/spank_commprof-*.so, dst: /usr/lib/commprof/}
description: |
  MPI profiler for Slurm: the plugin for Slurm ${SLURM_RELEASE}
  This adds --profile-comm to sbatch, srun and salloc of Slurm ${SLURM_RELEASE}. It is for
  compute and login nodes, and can be installed beside those for other releases.
# Not on Slurm, which many sites build themselves, and whose upgrade this must not hold back.
depends: ["commprof (= ${VERSION})", "libc6 (>= ${GLIBC})"]
scripts: {postinstall: control/front.sh, postremove: control/front.sh}
deb:
  triggers:
    interest_noawait: [/usr/sbin/slurmd, /usr/bin/sinfo]
