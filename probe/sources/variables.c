#include "variables.h"

#include "mpi/comms.h"
#include "mpit.h"
#include "output/segment.h"

static struct followed {
    int index;
    struct value_type type;
    bool on_each_comm; // then it takes a handle for each reading, as communicators come and go
    word handle;
    int count;
    double first;
} followed[MAX_VARIABLES];

static unsigned followed_count;
static word session;

// A variable may have a value for each peer.
static bool read_sum(const struct followed *variable, word handle, int count, double *sum) {
    void *values = count > 0 ? calloc((size_t)count, sizeof(uint64_t)) : NULL;
    bool read = values && mpit.pvar_read(session, handle, values) == 0;
    for (int i = 0; read && i < count; i++) {
        *sum += mpit_number(variable->type, values, i);
    }
    free(values);
    return read;
}

// Both architectures are little-endian, so a word's address serves for an int handle too.
static bool read_on_comm(const struct followed *variable, word comm, double *sum) {
    word handle = 0;
    int count = 0;
    if (mpit.pvar_handle_alloc(session, variable->index, &comm, &handle, &count) != 0) {
        return false;
    }
    bool read = read_sum(variable, handle, count, sum);
    mpit.pvar_handle_free(session, &handle);
    return read;
}

struct reading {
    const struct followed *variable;
    double *sum;
};

static void add_comm(word comm, void *state) {
    const struct reading *reading = state;
    read_on_comm(reading->variable, comm, reading->sum);
}

static bool read_value(const struct followed *variable, double *sum) {
    if (!variable->on_each_comm) {
        return read_sum(variable, variable->handle, variable->count, sum);
    }
    comms_each_listed(add_comm, &(struct reading){variable, sum});
    return read_on_comm(variable, abi.comm_world, sum);
}

static bool follow(const struct variable *described, struct followed *variable) {
    *variable = (struct followed){.index = described->index, .type = described->type};
    if (!described->class || described->type.kind == VALUE_TEXT || described->binding == BOUND_TO_OTHER) {
        return false;
    }
    variable->on_each_comm =
        described->binding == BOUND_TO_COMM && described->class == CLASS_LEVEL && described->continuous;
    if (!variable->on_each_comm) {
        void *object = described->binding == BOUND_TO_COMM ? &abi.comm_world : NULL;
        if (mpit.pvar_handle_alloc(session, variable->index, object, &variable->handle, &variable->count) != 0 ||
            (!described->continuous && mpit.pvar_start(session, variable->handle) != 0)) {
            return false;
        }
    }
    return read_value(variable, &variable->first);
}

void variables_open(struct allow_list list) {
    int count = 0;
    if (mpit.pvar_get_num(&count) != 0 || count == 0 || mpit.pvar_session_create(&session) != 0) {
        return;
    }
    for (int index = 0; index < count; index++) {
        struct variable described;
        if (!mpit_describe_performance(index, &described) || !allow_list_admit(list, "performance", described.name)) {
            continue;
        }
        if (followed_count == MAX_VARIABLES) {
            segment_note_limit(LIMIT_VARIABLES);
        } else if (!follow(&described, &followed[followed_count])) {
            segment_note(NOTE_VARIABLE_REFUSED, described.name, "");
        } else {
            struct segment_variable *summary = &segment->variables[followed_count++];
            const char *name = described.name;
            next_item(&name, "", summary->name, sizeof summary->name);
            summary->class = (uint64_t)described.class;
            segment->header.variables_used = followed_count;
        }
    }
}

static void summarise(struct segment_variable *summary, double first, double value) {
    if (summary->class == CLASS_COUNTER || summary->class == CLASS_TIMER) {
        summary->value = value - first;
    } else if (summary->reads == 0 ||
               (summary->class == CLASS_LOW_WATERMARK ? value < summary->value : value > summary->value)) {
        summary->value = value;
    }
    summary->read_sum += summary->class == CLASS_LEVEL ? value : 0;
    summary->reads++;
}

void variables_read(void) {
    for (unsigned i = 0; i < followed_count; i++) {
        double value = 0;
        if (read_value(&followed[i], &value)) {
            summarise(&segment->variables[i], followed[i].first, value);
        }
    }
}

void variables_close(void) {
    if (session) {
        mpit.pvar_session_free(&session); // and its handles
    }
    session = 0;
    followed_count = 0;
}
