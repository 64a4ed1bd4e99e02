/* Info objects. */
#include "api/api.h"
#include "api/check.h"
#include "core/environment.h"
#include "core/text.h"

static int check_key(const char *key)
{
    size_t length = strlen(key);
    if (length == 0 || length >= MPI_MAX_INFO_KEY)
        return weft_error(MPI_ERR_INFO_KEY, "the key '%.40s' has %zu characters, not 1 to %d", key,
                          length, MPI_MAX_INFO_KEY - 1);
    return MPI_SUCCESS;
}

int weft_api_info_create(MPI_Info *info)
{
    *info = weft_info_handle(weft_info_create());
    return MPI_SUCCESS;
}

int weft_api_info_create_env(int argc, char *argv[], MPI_Info *info)
{
    struct weft_info *object = weft_info_create();
    weft_environment_describe(object, argc, argv);
    *info = weft_info_handle(object);
    return MPI_SUCCESS;
}

int weft_api_info_dup(struct weft_info *info, MPI_Info *newinfo)
{
    *newinfo = weft_info_handle(weft_info_copy(info));
    return MPI_SUCCESS;
}

int weft_api_info_free(MPI_Info *info)
{
    struct weft_info *object;
    int code = weft_check_info("info", *info, &object);
    if (code)
        return code;
    if (*info == MPI_INFO_ENV)
        return weft_error(MPI_ERR_INFO, "MPI_INFO_ENV cannot be freed");
    weft_info_destroy(object);
    *info = MPI_INFO_NULL;
    return MPI_SUCCESS;
}

int weft_api_info_set(struct weft_info *info, const char *key, const char *value)
{
    int code = check_key(key);
    if (code)
        return code;
    size_t length = strlen(value);
    if (length >= MPI_MAX_INFO_VAL)
        return weft_error(MPI_ERR_INFO_VALUE,
                          "the value of '%s' has %zu characters, and the limit is %d", key, length,
                          MPI_MAX_INFO_VAL - 1);
    weft_info_set(info, key, value);
    return MPI_SUCCESS;
}

int weft_api_info_delete(struct weft_info *info, const char *key)
{
    int code = check_key(key);
    if (!code && !weft_info_delete(info, key))
        return weft_error(MPI_ERR_INFO_NOKEY, "the key '%s' is not set", key);
    return code;
}

/* If the key is set, copies what fits of its value, and gives the whole value's length. */
static int look_up(struct weft_info *info, const char *key, char *value, size_t capacity,
                   int *length, int *flag)
{
    int code = check_key(key);
    if (code)
        return code;
    char whole[MPI_MAX_INFO_VAL];
    *flag = weft_info_get(info, key, whole);
    if (*flag)
        *length = (int)strlen(whole);
    if (*flag && capacity > 0)
        weft_text_copy(value, capacity, whole);
    return MPI_SUCCESS;
}

int weft_api_info_get_string(struct weft_info *info, const char *key, int *buflen, char *value,
                             int *flag)
{
    int length = 0;
    int code = weft_check_size("buflen", *buflen);
    if (!code)
        code = weft_check_array("value", value, *buflen);
    if (!code)
        code = look_up(info, key, value, (size_t)*buflen, &length, flag);
    if (!code && *flag)
        *buflen = length + 1;
    return code;
}

int weft_api_info_get(struct weft_info *info, const char *key, int valuelen, char *value, int *flag)
{
    int length;
    return look_up(info, key, value, (size_t)valuelen + 1, &length, flag);
}

int weft_api_info_get_valuelen(struct weft_info *info, const char *key, int *valuelen, int *flag)
{
    return look_up(info, key, nullptr, 0, valuelen, flag);
}

int weft_api_info_get_nkeys(struct weft_info *info, int *nkeys)
{
    *nkeys = weft_info_count(info);
    return MPI_SUCCESS;
}

int weft_api_info_get_nthkey(struct weft_info *info, int n, char *key)
{
    if (!weft_info_get_key(info, n, key))
        return weft_error(MPI_ERR_ARG, "n %d is not below the number of keys, %d", n,
                          weft_info_count(info));
    return MPI_SUCCESS;
}
