/* ranks: 1 */
/* The values that each kind of setting reads from text. The library does not export its parser. */
#include "support/check.h"
#include "util/setting.c" // NOLINT(bugprone-suspicious-include)

static void check_choice(void)
{
    unsigned value;
    struct weft_setting setting = {.name = "X",
                                   .kind = WEFT_SETTING_CHOICE,
                                   .value = &value,
                                   .enumerators = "X_ON, X_ONCE, X_NOT_NOW"};
    CHECK(weft_setting_parse(&setting, "Once") && value == 1);
    CHECK(weft_setting_parse(&setting, nullptr) && value == 0);
    CHECK(weft_setting_parse(&setting, "\tnot_now ") && value == 2);
    CHECK(!weft_setting_parse(&setting, "onc"));
    CHECK(!weft_setting_parse(&setting, "on once"));
    CHECK(!weft_setting_parse(&setting, "on,once"));
    CHECK(weft_setting_parse(&setting, " 1") && value == 0);
    CHECK(!weft_setting_parse(&setting, "0"));
    CHECK(strcmp(weft_setting_valid_values(&setting).text, "on, once or not_now") == 0);
}

static bool lists(const struct weft_setting_list *list, const char *digits)
{
    for (unsigned i = 0; i < list->count; i++)
        if (digits[i] != (char)('0' + list->items[i]))
            return false;
    return !digits[list->count];
}

static void check_list(void)
{
    struct weft_setting_list value;
    struct weft_setting setting = {.name = "X",
                                   .kind = WEFT_SETTING_LIST,
                                   .value = &value,
                                   .fallback = "all",
                                   .enumerators = "X_A, X_AB, X_C"};
    CHECK(weft_setting_parse(&setting, nullptr) && lists(&value, "012") && value.is_all);
    CHECK(weft_setting_parse(&setting, "ab") && lists(&value, "1") && !value.is_all);
    CHECK(weft_setting_parse(&setting, " C , a,c ") && lists(&value, "20"));
    const char *bad[] = {",", "a,", ",a", "a,,c", "a c", "abc", "a,all", "1"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK(!weft_setting_parse(&setting, bad[i]));
}

static void check_name(void)
{
    char value[WEFT_SETTING_NAME_BYTES], text[WEFT_SETTING_NAME_BYTES + 1] = "";
    struct weft_setting setting = {.kind = WEFT_SETTING_NAME, .value = value, .fallback = ""};
    CHECK(weft_setting_parse(&setting, " enP1s0 \n") && strcmp(value, "enP1s0") == 0);
    CHECK(weft_setting_parse(&setting, " ") && strcmp(value, "") == 0);
    memset(text, 'x', WEFT_SETTING_NAME_BYTES);
    CHECK(!weft_setting_parse(&setting, text));
    CHECK(weft_setting_parse(&setting, text + 1) && strcmp(value, text + 1) == 0);
}

static void check_timeout(void)
{
    double value;
    struct weft_setting setting = {.kind = WEFT_SETTING_TIMEOUT, .value = &value, .fallback = "6"};
    CHECK(weft_setting_parse(&setting, nullptr) && value == 6);
    CHECK(weft_setting_parse(&setting, "0.5") && value == 0.5);
    CHECK(!weft_setting_parse(&setting, "0.0"));
}

static void check_integer(void)
{
    long value;
    struct weft_setting setting = {
        .kind = WEFT_SETTING_INTEGER, .value = &value, .fallback = "4", .least = 1, .most = 64};
    CHECK(weft_setting_parse(&setting, "") && value == 4);
    CHECK(weft_setting_parse(&setting, " 010 ") && value == 10);
    CHECK(weft_setting_parse(&setting, "64") && value == 64);
    const char *bad[] = {"0", "65", "1k", "1 2", "0x10", "18446744073709551617"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK(!weft_setting_parse(&setting, bad[i]));
}

static void check_seconds(void)
{
    double value;
    struct weft_setting setting = {.kind = WEFT_SETTING_SECONDS, .value = &value, .fallback = "0"};
    CHECK(weft_setting_parse(&setting, "30") && value == 30);
    CHECK(weft_setting_parse(&setting, ".25") && value == 0.25);
    const char *bad[] = {".", "-1", "1,5", "1.2.3", "5s", "nan", "1e3", "9999999999"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK(!weft_setting_parse(&setting, bad[i]));
}

static void check_cpus(void)
{
    cpu_set_t cpus;
    struct weft_setting setting = {.kind = WEFT_SETTING_CPUS, .value = &cpus, .fallback = "none"};
    CHECK(weft_setting_parse(&setting, "0, 4-6") && CPU_COUNT(&cpus) == 4);
    CHECK(CPU_ISSET(0, &cpus) && CPU_ISSET(4, &cpus) && CPU_ISSET(6, &cpus));
    CHECK(weft_setting_parse(&setting, nullptr) && CPU_COUNT(&cpus) == 0);
    const char *bad[] = {"1,", "3-1", "-1", "1-", "100000", "1 2"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK(!weft_setting_parse(&setting, bad[i]));
}

int main(void)
{
    check_choice();
    check_list();
    check_name();
    check_timeout();
    check_integer();
    check_seconds();
    check_cpus();
    return 0;
}
