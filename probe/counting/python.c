#include "python.h"

#include "loader/symbols.h"
#include "output/modules.h"
#include "output/segment.h"

typedef struct python_object object;

// Only CPython's stable ABI, all there since 3.9.
static struct {
    int (*is_initialized)(void);
    void *(*this_thread_state)(void);
    int (*take_lock)(void);
    void (*release_lock)(int state);
    object *(*pending_error)(void);
    void (*clear_error)(void);
    object *(*current_frame)(void);
    object *(*frame_code)(object *frame);
    int (*frame_line)(object *frame);
    object *(*frame_caller)(object *frame);
    object *(*attribute)(object *owner, const char *name);
    const char *(*utf8)(object *text, long *size);
    void (*hold)(object *held);
    void (*drop)(object *held);
} python;

static enum { UNTRIED, MISSING, FOUND } python_state;
static bool python_lock;

static bool find_python(word site) {
    const struct symbol_slot required[] = {
        {&python.is_initialized, "Py_IsInitialized"},
        {&python.this_thread_state, "PyGILState_GetThisThreadState"},
        {&python.take_lock, "PyGILState_Ensure"},
        {&python.release_lock, "PyGILState_Release"},
        {&python.pending_error, "PyErr_Occurred"},
        {&python.clear_error, "PyErr_Clear"},
        {&python.current_frame, "PyEval_GetFrame"},
        {&python.frame_code, "PyFrame_GetCode"},
        {&python.frame_line, "PyFrame_GetLineNumber"},
        {&python.frame_caller, "PyFrame_GetBack"},
        {&python.attribute, "PyObject_GetAttrString"},
        {&python.utf8, "PyUnicode_AsUTF8AndSize"},
        {&python.hold, "Py_IncRef"},
        {&python.drop, "Py_DecRef"},
    };
    if (python_state == UNTRIED) {
        python_state = symbols_fill(required, LENGTH(required), symbol_near, (void *)site) ? FOUND : MISSING;
    }
    return python_state == FOUND;
}

// Appends the attribute and its NUL. Returns the new length.
static size_t append_attribute(char *text, size_t length, size_t room, object *code, const char *name) {
    object *value = python.attribute(code, name);
    const char *utf8 = value ? python.utf8(value, NULL) : NULL;
    python.clear_error();
    text_format(text + length, room, "%s", utf8 ? utf8 : "?");
    python.drop(value);
    return length + strlen(text + length) + 1;
}

// Returns the offset of "function\0file\0" in the segment's text, or -1 if that is full.
static int64_t intern_names(object *code) {
    enum { LONGEST_NAME = 128, LONGEST_PATH = 384 };
    char names[LONGEST_NAME + LONGEST_PATH];
    size_t length = append_attribute(names, 0, LONGEST_NAME, code, "co_name");
    length = append_attribute(names, length, LONGEST_PATH, code, "co_filename");

    uint32_t used = segment->header.text_used;
    const char *known = memmem(segment->text, used, names, length);
    if (known) {
        return known - segment->text;
    }
    if (used + length > sizeof segment->text) {
        segment_note_limit(LIMIT_STACKS);
        return -1;
    }
    memcpy(segment->text + used, names, length);
    segment->header.text_used += (uint32_t)length;
    return used;
}

static uint32_t walk_frames(uint64_t frames[MAX_FRAMES]) {
    uint32_t depth = 0;
    object *frame = python.current_frame();
    python.hold(frame);
    while (frame && depth < MAX_FRAMES) {
        object *code = python.frame_code(frame);
        int64_t names = intern_names(code);
        python.drop(code);
        if (names < 0) {
            break;
        }
        frames[depth++] = SCRIPT_FRAME | (uint64_t)names << 32 | (uint32_t)python.frame_line(frame);
        object *caller = python.frame_caller(frame);
        python.drop(frame);
        frame = caller;
    }
    python.drop(frame);
    python.clear_error();
    return depth;
}

// Taking the interpreter's lock is safe only here: mpi4py either holds it or takes it as soon as
// the call returns. Any other caller might be what the lock's holder is waiting for.
uint32_t python_frames(word site, uint64_t frames[MAX_FRAMES]) {
    const struct segment_module *module = modules_note(site);
    if (!module || !strstr(module->path, "/mpi4py/") || !try_lock(&python_lock)) {
        return 0;
    }
    uint32_t depth = 0;
    if (find_python(site) && python.is_initialized() && python.this_thread_state()) {
        int state = python.take_lock();
        depth = python.pending_error() ? 0 : walk_frames(frames);
        python.release_lock(state);
    }
    unlock(&python_lock);
    return depth;
}
