#include "trace_operations.h"

struct operations operations;

bool operations_prepare(void) {
    operations.all = calloc(MOST_REQUESTS, sizeof *operations.all);
    operations.numbers[0] = 1; // 0 stands for a blocking call
    return operations.all != NULL;
}

void operations_forget(void) {
    for (uint32_t i = 0; i < operations.used; i++) {
        if (operations.all[i].address) {
            operation_delete(&operations.all[i]);
        }
    }
}

void operation_release(struct operation *operation) {
    if (operation->peers.group) {
        peers_release(&operation->peers);
    }
    free(operation->bundle);
    operation->bundle = NULL;
}

struct operation *operation_search(word handle, bool is_active) {
    struct operation *oldest = *bucket_of(handle);
    for (struct operation *operation = oldest; operation;) {
        if (operation->handle == handle && operation->is_active == is_active) {
            return operation;
        }
        operation = operation->next == oldest ? NULL : operation->next;
    }
    return NULL;
}
