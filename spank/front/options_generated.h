// Code generated from internal/options, internal/config and probe by `make generate`. DO NOT EDIT.
#pragma once

#define DEFAULT_CONFIG "/etc/commprof/commprof.toml"
#define DIRECTORY_VARIABLE "COMMPROF_DIR"
#define MOUNTED_VARIABLE "COMMPROF_MOUNTED"
#define OFF_FILE_VARIABLE "COMMPROF_OFF_FILE"
#define OPTIONS_ITEM_PATTERN "^(off|nomail|trace|nopapi|nompit|size=0*([1-9][0-9]{0,30}([.][0-9]*)?|[.]0{0,30}[1-9][0-9]*)([eE][+-]?[0-9]{1,2})?|papi=[A-Za-z0-9_:.=-]+([+][A-Za-z0-9_:.=-]+)*)$"
#define OPTIONS_MAX_LENGTH (1024)
#define OPTIONS_VALID "off, nomail, trace, papi=EV+EV, nopapi, nompit, size=N"
#define POLICY_JOB_VARIABLE "SLURM_COMMPROF_POLICY_JOB"
#define POLICY_PATTERN "(^|[^_[:alnum:]])(partitions|accounts)[\"']?[[:space:]]*=[[:space:]]*[[][[:space:]]*([^][:space:]]|$)"
#define PROBE_NAME "libcommprof.so"
#define STEP_PROGRAM "commprof-step"
#define SUFFIX_CONTAINER ".container"
