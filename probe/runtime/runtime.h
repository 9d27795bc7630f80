// What the probe has in place of libc. Of the standard headers, it may call only what own_malloc.c and own_string.c
// define, or the link fails.
#pragma once

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "clock.h"
#include "environment.h"
#include "files.h"
#include "kernel.h"
#include "libc.h"
#include "machine.h"
#include "text.h"
