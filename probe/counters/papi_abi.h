// What the probe uses of papi.h and libpfm's headers, which it is built without. A test compares them.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The start of PAPI_event_info_t. Later releases add to its end.
struct papi_event_info {
    unsigned event_code;
    char symbol[1024], short_description[64], long_description[1024];
    int component;
    char units[64];
    int location, data_type, value_type, timescope, update_type, update_frequency;
    unsigned count, event_type;
    char derived[64], postfix[256];
    unsigned code[12];
};

// pfm_perf_encode_arg_t.
struct pfm_encoding {
    void *attributes;
    char **full_name;
    size_t size;
    int index, cpu, flags, padding;
};

enum { PFM_USER_LEVEL = 8, PFM_FOR_PERF_EVENT = 1, PAPI_NAME_SIZE = 1024, PAPI_WRONG_VERSION = -1 };
