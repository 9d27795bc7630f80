// The site's apptainer.conf, under which a bind may bring a warning or fail the container.
#pragma once

#include <stdbool.h>

// Takes the runtime's executable, and the file that its user chose or NULL. Without a file to read, the answer is no.
bool apptainer_conf_allows_binds(const char *executable, const char *chosen);
