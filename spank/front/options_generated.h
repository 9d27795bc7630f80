// Code generated from internal/options/options.go by `make generate`. DO NOT EDIT.
#pragma once

#define OPTIONS_ITEM_PATTERN "^(off|nomail|trace|nopapi|nompit|papi=[A-Za-z0-9_:.=-]+([+][A-Za-z0-9_:.=-]+)*)$"
#define OPTIONS_VALID "off, nomail, trace, papi=EV+EV, nopapi, nompit"
#define OPTIONS_MAX_LENGTH 1024
#define DIRECTORY_VARIABLE "COMMPROF_DIR"
