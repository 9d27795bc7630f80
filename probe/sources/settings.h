// Notes how MPI is set up.
#pragma once

#include "allow_list.h"

// Before MPI starts, since it sets variables of its own.
void settings_note_environment(void);

// Within mpit_enter.
void settings_note_controls(struct allow_list list);
