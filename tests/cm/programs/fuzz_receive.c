/* A libFuzzer target. Its input is a script for one live manager: datagrams of any bytes, datagrams
 * with this job's header, wishes, failures and the passing of time. Whatever the peers say, the
 * manager must keep to the cap and to a queue pair's life, end every wish, and come to rest. */
#include "cm_udcm/datagram.h"
#include "cm_udcm/manager.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PEERS = 4, PORTS = 2, CAP = 3, MILLISECOND = 1000000, JOB_AT = 8, JOB_END = 16 };

enum stage { NONE, CREATED, ATTACHED, OPEN, DRAINING };

static struct link {
    enum stage stage;
    bool wish;
} links[PEERS][PORTS];

static int held;
static uint8_t device; /* bits: create fails, attach fails, connections are in use */
static const uint8_t *input, *input_end;
static long dropped, taken, reached[DRAINING + 1];

static const struct weft_cm_options options;

static uint8_t next_byte(void)
{
    return input < input_end ? *input++ : 0;
}

static void advance(struct link *link, enum stage stage)
{
    assert(link->stage == stage - 1);
    link->stage = stage;
    reached[stage]++;
}

static bool on_send(void *, int peer, const void *datagram, size_t bytes)
{
    struct weft_cm_options addressee = options;
    addressee.rank = peer;
    struct weft_cm_key key;
    struct weft_cm_message message;
    bool is_sound = weft_cm_decode(&addressee, datagram, bytes, &key, &message);
    assert(is_sound && peer >= 0 && peer < PEERS);
    return true;
}

static int64_t on_patience(void *, int)
{
    return 0;
}

static void *on_create(void *, struct weft_cm_key key, struct weft_cm_address *address)
{
    if (device & 1)
        return nullptr;
    held++;
    assert(held <= CAP);
    advance(&links[key.peer][key.port], CREATED);
    *address = (struct weft_cm_address){1, 1};
    return &links[key.peer][key.port];
}

static bool on_attach(void *, void *link, struct weft_cm_address)
{
    if (device & 2)
        return false;
    advance(link, ATTACHED);
    return true;
}

static void on_open(void *, void *link)
{
    advance(link, OPEN);
    ((struct link *)link)->wish = false;
}

static bool on_was_used(void *, void *link)
{
    assert(((struct link *)link)->stage == OPEN);
    return device & 4;
}

static void on_drain(void *, void *link)
{
    advance(link, DRAINING);
}

static void on_destroy(void *, void *queue_pair)
{
    struct link *link = queue_pair;
    assert(link->stage != NONE);
    link->stage = NONE;
    held--;
}

static void on_fail(void *, struct weft_cm_key key, enum weft_cm_fault)
{
    links[key.peer][key.port].wish = false;
}

static const struct weft_cm_driver driver = {
    on_send, on_patience, on_create, on_attach, on_open, on_was_used, on_drain, on_destroy, on_fail,
};

static const struct weft_cm_options options = {
    .driver = &driver, .job = 77, .size = PEERS, .ports = PORTS, .most_queue_pairs = CAP};

/* In memory of exactly its length, so that AddressSanitizer sees a read beyond it. */
static void receive(struct weft_cm *cm, const uint8_t *datagram, size_t bytes, int64_t now)
{
    uint8_t *copy = malloc(bytes ? bytes : 1);
    assert(copy);
    memcpy(copy, datagram, bytes);
    if (weft_cm_receive(cm, copy, bytes, now)) {
        assert(bytes >= JOB_END && !memcmp(copy + JOB_AT, "\0\0\0\0\0\0\0\115", JOB_END - JOB_AT));
        taken++;
    } else {
        dropped++;
    }
    free(copy);
}

static void receive_from(struct weft_cm *cm, struct weft_cm_key key, bool damaged, int64_t now)
{
    struct weft_cm_options sender = options;
    sender.rank = key.peer;
    struct weft_cm_message message = {.kind = next_byte() % 10};
    uint8_t ends = next_byte(), datagram[WEFT_CM_ENCODED_BYTES];
    message.from = ends / 8 % 4;
    message.to = ends % 8;
    weft_cm_encode(&sender, (struct weft_cm_key){0, key.port}, &message, datagram);
    for (int changes = damaged ? next_byte() % 8 : 0; changes; changes--) {
        size_t at = next_byte() % sizeof datagram;
        datagram[at] = next_byte();
    }
    receive(cm, datagram, sizeof datagram, now);
}

static void play(struct weft_cm *cm, int64_t *now)
{
    uint8_t command = next_byte();
    struct weft_cm_key key = {command / 8 % PEERS, command / 8 / PEERS % PORTS};
    struct link *link = &links[key.peer][key.port];
    switch (command % 8) {
    case 0: {
        size_t bytes = next_byte();
        if (bytes > (size_t)(input_end - input))
            bytes = (size_t)(input_end - input);
        receive(cm, input, bytes, *now);
        input += bytes;
        break;
    }
    case 1:
        link->wish = link->stage != OPEN;
        weft_cm_connect(cm, key, *now);
        break;
    case 2:
        weft_cm_drained(cm, key, *now);
        break;
    case 3:
        *now += (int64_t)MILLISECOND << command / 8 % 12;
        weft_cm_tick(cm, *now);
        break;
    case 4:
        device = command / 8;
        break;
    default:
        receive_from(cm, key, command % 8 == 5, *now);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    input = data;
    input_end = data + bytes;
    device = 0;
    memset(links, 0, sizeof links);
    struct weft_cm *cm = weft_cm_create(&options);
    int64_t now = 0;
    while (input < input_end)
        play(cm, &now);

    /* In half of the runs, the peers fall silent and time runs out. */
    if (bytes % 2) {
        for (int ticks = 0; weft_cm_deadline(cm) != WEFT_CM_NEVER; ticks++) {
            assert(ticks < 10000);
            now = weft_cm_deadline(cm) > now ? weft_cm_deadline(cm) : now;
            weft_cm_tick(cm, now);
        }
        for (int i = 0; i < PEERS * PORTS; i++) {
            const struct link *link = &links[i / PORTS][i % PORTS];
            assert(!link->wish && (link->stage == NONE || link->stage == OPEN));
        }
    }
    weft_cm_destroy(cm);
    assert(held == 0);
    return 0;
}

__attribute__((destructor)) static void report(void)
{
    printf("%ld dropped, %ld taken, %ld opened, %ld drained\n", dropped, taken, reached[OPEN],
           reached[DRAINING]);
}
