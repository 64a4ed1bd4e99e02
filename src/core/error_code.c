#include "core/error_code.h"

#include "core/error.h"
#include "core/text.h"
#include "util/fatal.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define CLASS(code, meaning) {code, #code, meaning}

static const struct standard_class {
    int code;
    const char *name;
    const char *meaning;
} standard_classes[] = {
    CLASS(MPI_SUCCESS, "no error"),
    CLASS(MPI_ERR_BUFFER, "bad buffer"),
    CLASS(MPI_ERR_COUNT, "bad count"),
    CLASS(MPI_ERR_TYPE, "bad datatype"),
    CLASS(MPI_ERR_TAG, "bad tag"),
    CLASS(MPI_ERR_COMM, "bad communicator"),
    CLASS(MPI_ERR_RANK, "bad rank"),
    CLASS(MPI_ERR_REQUEST, "bad request"),
    CLASS(MPI_ERR_ROOT, "bad root"),
    CLASS(MPI_ERR_GROUP, "bad group"),
    CLASS(MPI_ERR_OP, "bad operator"),
    CLASS(MPI_ERR_TOPOLOGY, "bad topology"),
    CLASS(MPI_ERR_DIMS, "bad dimensions"),
    CLASS(MPI_ERR_ARG, "bad argument"),
    CLASS(MPI_ERR_UNKNOWN, "the cause is unknown"),
    CLASS(MPI_ERR_TRUNCATE, "the message was truncated to fit its buffer"),
    CLASS(MPI_ERR_OTHER, "a failure that fits no other class"),
    CLASS(MPI_ERR_INTERN, "a fault in the library"),
    CLASS(MPI_ERR_PENDING, "the request is still pending"),
    CLASS(MPI_ERR_IN_STATUS, "the statuses hold the errors"),
    CLASS(MPI_ERR_ACCESS, "no permission for the file"),
    CLASS(MPI_ERR_AMODE, "bad access mode"),
    CLASS(MPI_ERR_ASSERT, "bad assertion"),
    CLASS(MPI_ERR_BAD_FILE, "bad file name"),
    CLASS(MPI_ERR_BASE, "bad base address"),
    CLASS(MPI_ERR_CONVERSION, "a data conversion function failed"),
    CLASS(MPI_ERR_DISP, "bad displacement"),
    CLASS(MPI_ERR_DUP_DATAREP, "the data representation already exists"),
    CLASS(MPI_ERR_FILE_EXISTS, "the file already exists"),
    CLASS(MPI_ERR_FILE_IN_USE, "the file is open elsewhere"),
    CLASS(MPI_ERR_FILE, "bad file handle"),
    CLASS(MPI_ERR_INFO_KEY, "bad info key"),
    CLASS(MPI_ERR_INFO_NOKEY, "the info key is not set"),
    CLASS(MPI_ERR_INFO_VALUE, "bad info value"),
    CLASS(MPI_ERR_INFO, "bad info object"),
    CLASS(MPI_ERR_IO, "input or output failed"),
    CLASS(MPI_ERR_KEYVAL, "bad attribute key"),
    CLASS(MPI_ERR_LOCKTYPE, "bad lock type"),
    CLASS(MPI_ERR_NAME, "the service name is not published"),
    CLASS(MPI_ERR_NO_MEM, "out of memory"),
    CLASS(MPI_ERR_NOT_SAME, "the processes disagree on a collective call"),
    CLASS(MPI_ERR_NO_SPACE, "out of storage space"),
    CLASS(MPI_ERR_NO_SUCH_FILE, "there is no such file"),
    CLASS(MPI_ERR_PORT, "bad port name"),
    CLASS(MPI_ERR_QUOTA, "over the storage quota"),
    CLASS(MPI_ERR_READ_ONLY, "the file is read-only"),
    CLASS(MPI_ERR_RMA_ATTACH, "the memory cannot be attached to the window"),
    CLASS(MPI_ERR_RMA_CONFLICT, "accesses to the window conflict"),
    CLASS(MPI_ERR_RMA_RANGE, "the target memory is outside the window"),
    CLASS(MPI_ERR_RMA_SHARED, "the memory cannot be shared"),
    CLASS(MPI_ERR_RMA_SYNC, "the one-sided call is outside its epoch"),
    CLASS(MPI_ERR_SERVICE, "bad service name"),
    CLASS(MPI_ERR_SIZE, "bad size"),
    CLASS(MPI_ERR_SPAWN, "the processes could not be started"),
    CLASS(MPI_ERR_UNSUPPORTED_DATAREP, "the data representation is not supported"),
    CLASS(MPI_ERR_UNSUPPORTED_OPERATION, "the operation is not supported"),
    CLASS(MPI_ERR_WIN, "bad window"),
    CLASS(MPI_ERR_RMA_FLAVOR, "the window has the wrong flavor"),
    CLASS(MPI_ERR_PROC_ABORTED, "a peer has aborted"),
    CLASS(MPI_ERR_VALUE_TOO_LARGE, "the value does not fit"),
    CLASS(MPI_ERR_SESSION, "bad session"),
    CLASS(MPI_ERR_ERRHANDLER, "bad error handler"),
    CLASS(MPI_ERR_ABI, "the ABI's properties cannot be set"),
    CLASS(MPI_T_ERR_CANNOT_INIT, "the tool interface cannot start"),
    CLASS(MPI_T_ERR_NOT_ACCESSIBLE, "the feature is out of reach for now"),
    CLASS(MPI_T_ERR_NOT_INITIALIZED, "the tool interface has not been started"),
    CLASS(MPI_T_ERR_NOT_SUPPORTED, "the tool interface lacks the feature"),
    CLASS(MPI_T_ERR_MEMORY, "the tool interface is out of memory"),
    CLASS(MPI_T_ERR_INVALID, "bad use of the tool interface"),
    CLASS(MPI_T_ERR_INVALID_INDEX, "bad index"),
    CLASS(MPI_T_ERR_INVALID_ITEM, "bad item"),
    CLASS(MPI_T_ERR_INVALID_SESSION, "bad tool session"),
    CLASS(MPI_T_ERR_INVALID_HANDLE, "bad tool handle"),
    CLASS(MPI_T_ERR_INVALID_NAME, "bad name of a variable or category"),
    CLASS(MPI_T_ERR_OUT_OF_HANDLES, "out of tool handles"),
    CLASS(MPI_T_ERR_OUT_OF_SESSIONS, "out of tool sessions"),
    CLASS(MPI_T_ERR_CVAR_SET_NOT_NOW, "the variable cannot be set for now"),
    CLASS(MPI_T_ERR_CVAR_SET_NEVER, "the variable can no longer be set"),
    CLASS(MPI_T_ERR_PVAR_NO_WRITE, "the variable is read-only"),
    CLASS(MPI_T_ERR_PVAR_NO_STARTSTOP, "the variable is always running"),
    CLASS(MPI_T_ERR_PVAR_NO_ATOMIC, "the variable cannot be read and reset at once"),
    CLASS(MPI_ERR_LASTCODE, "the last of the standard's codes"),
};

static const struct standard_class *find_standard(int code)
{
    for (size_t i = 0; i < weft_length_of(standard_classes); i++)
        if (standard_classes[i].code == code)
            return &standard_classes[i];
    return nullptr;
}

const char *weft_error_name(int code)
{
    const struct standard_class *standard = find_standard(code);
    return standard ? standard->name : nullptr;
}

/* ---- Added classes and codes. A number is never used twice. `lock` guards them all. ---- */

enum { FIRST_ADDED = MPI_ERR_LASTCODE + 1 };

struct added_code {
    int class; /* its own number for a class; MPI_UNDEFINED once removed */
    int members;
    char *text;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct added_code *added;
static int added_count;
int weft_last_error_class = MPI_ERR_LASTCODE;

static struct added_code *find_added(int code)
{
    if (code < FIRST_ADDED || code - FIRST_ADDED >= added_count)
        return nullptr;
    struct added_code *entry = &added[code - FIRST_ADDED];
    return entry->class == MPI_UNDEFINED ? nullptr : entry;
}

static struct added_code *find_added_class(int class)
{
    struct added_code *entry = find_added(class);
    return entry && entry->class == class ? entry : nullptr;
}

static int add(int class)
{
    added = weft_make_room(added, (size_t)added_count, sizeof *added);
    added[added_count] = (struct added_code){.class = class};
    return FIRST_ADDED + added_count++;
}

static void discard(struct added_code *entry)
{
    free(entry->text);
    *entry = (struct added_code){.class = MPI_UNDEFINED};
}

int weft_error_class_of(int code)
{
    if (find_standard(code))
        return code;
    pthread_mutex_lock(&lock);
    const struct added_code *entry = find_added(code);
    int class = entry ? entry->class : MPI_UNDEFINED;
    pthread_mutex_unlock(&lock);
    return class;
}

void weft_error_text(int code, char text[MPI_MAX_ERROR_STRING])
{
    const struct standard_class *standard = find_standard(code);
    if (standard) {
        snprintf(text, MPI_MAX_ERROR_STRING, "%s: %s", standard->name, standard->meaning);
        return;
    }
    pthread_mutex_lock(&lock);
    const struct added_code *entry = find_added(code);
    weft_text_copy(text, MPI_MAX_ERROR_STRING, entry && entry->text ? entry->text : "");
    pthread_mutex_unlock(&lock);
}

int weft_error_add_class(int *class)
{
    pthread_mutex_lock(&lock);
    *class = weft_last_error_class = add(FIRST_ADDED + added_count);
    pthread_mutex_unlock(&lock);
    return MPI_SUCCESS;
}

int weft_error_add_code(int class, int *code)
{
    pthread_mutex_lock(&lock);
    struct added_code *parent = find_added_class(class);
    bool valid = parent || (class != MPI_SUCCESS && find_standard(class));
    if (parent)
        parent->members++;
    if (valid)
        *code = add(class);
    pthread_mutex_unlock(&lock);
    return valid ? MPI_SUCCESS : weft_error(MPI_ERR_ARG, "%d is not an error class", class);
}

int weft_error_remove_class(int class)
{
    int result = MPI_SUCCESS;
    pthread_mutex_lock(&lock);
    struct added_code *entry = find_added_class(class);
    if (!entry)
        result = weft_error(MPI_ERR_ARG, "%d is not an added error class", class);
    else if (entry->members > 0)
        result = weft_error(MPI_ERR_ARG, "error class %d still has codes", class);
    else
        discard(entry);
    while (weft_last_error_class >= FIRST_ADDED && !find_added_class(weft_last_error_class))
        weft_last_error_class--;
    pthread_mutex_unlock(&lock);
    return result;
}

int weft_error_remove_code(int code)
{
    pthread_mutex_lock(&lock);
    struct added_code *entry = find_added(code);
    bool valid = entry && entry->class != code;
    if (valid) {
        struct added_code *parent = find_added_class(entry->class);
        if (parent)
            parent->members--;
        discard(entry);
    }
    pthread_mutex_unlock(&lock);
    return valid ? MPI_SUCCESS : weft_error(MPI_ERR_ARG, "%d is not an added error code", code);
}

int weft_error_set_text(int code, const char *text)
{
    pthread_mutex_lock(&lock);
    struct added_code *entry = find_added(code);
    if (entry) {
        free(entry->text);
        entry->text = text ? weft_text_duplicate(text, MPI_MAX_ERROR_STRING) : nullptr;
    }
    pthread_mutex_unlock(&lock);
    return entry ? MPI_SUCCESS : weft_error(MPI_ERR_ARG, "%d is not an added class or code", code);
}
