#pragma once

#include <stdbool.h>

// Ends the SubmitLine of the job that this command submits with a note for the server, which slurm/submissions.go
// reads. A job without the option gets one only if its command line could pass for one.
void note_submission(bool has_option, bool awaits_mail);
