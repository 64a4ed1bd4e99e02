/* ranks: 1 */
/* The bytes on the wire, and that all others are dropped without effect. */
#include "network.h"

#include "cm_udcm/datagram.h"

enum { KIND_AT = 5, PORT_END = 7, JOB_AT = 8, SENDER_AT = 16, FROM_END = 31, TO_END = 39 };

/* clang-format off */
static const uint8_t offer[WEFT_CM_ENCODED_BYTES] = {
    'W', 'e', 'C', 'M', 1, WEFT_CM_SAY_OFFERED, 0, 2,   /* version, kind, port */
    0x01, 0x23, 0x45, 0x67, 0x89, 0xab, 0xcd, 0xef,     /* job */
    0, 0, 0, 1,   0, 0, 0, 0,                           /* sender, addressee */
    0, 0, 0, 0, 0, 0, 0, 9,                             /* from */
    0, 0, 0, 0, 0, 0, 0, 0,                             /* to */
    0, 0, 1, 2,   0xff, 0xff, 0xfe, 0xfd,               /* queue pair, first packet */
};
/* clang-format on */

static void check_dropped(const void *datagram, size_t bytes)
{
    CHECK(!weft_cm_receive(net.nodes[0].cm, datagram, bytes, 0));
    CHECK(!net.datagrams && !net.last_number && weft_cm_deadline(net.nodes[0].cm) == WEFT_CM_NEVER);
}

static void check_dropped_with(size_t at, unsigned value)
{
    uint8_t datagram[sizeof offer];
    memcpy(datagram, offer, sizeof offer);
    datagram[at] = (uint8_t)value;
    check_dropped(datagram, sizeof datagram);
}

int main(void)
{
    uint8_t bytes[2 * WEFT_CM_DATAGRAM_BYTES] = {};
    weft_cm_encode(&(struct weft_cm_options){.job = UINT64_C(0x0123456789abcdef), .rank = 1},
                   (struct weft_cm_key){.peer = 0, .port = 2},
                   &(struct weft_cm_message){WEFT_CM_SAY_OFFERED, 9, 0, {258, ~258U}}, bytes);
    CHECK(!memcmp(bytes, offer, sizeof offer));

    begin(2, 2, (struct conditions){}, 0);
    check_dropped(nullptr, 0);
    for (size_t length = 0; length <= sizeof bytes; length++)
        if (length != sizeof offer)
            check_dropped(bytes, length);
    /* Any wrong bit of the magic number, version, job or addressee. */
    for (size_t at = 0; at < SENDER_AT + 8; at++)
        if (at < KIND_AT || (at >= JOB_AT && at < SENDER_AT) || at >= SENDER_AT + 4)
            for (unsigned bit = 0; bit < 8; bit++)
                check_dropped_with(at, offer[at] ^ 1U << bit);
    /* Only GONE names the same ends as an offer. */
    for (unsigned kind = 0; kind <= UINT8_MAX; kind++)
        if (kind != WEFT_CM_SAY_OFFERED && kind != WEFT_CM_SAY_GONE)
            check_dropped_with(KIND_AT, kind);
    check_dropped_with(PORT_END, PORTS);
    check_dropped_with(PORT_END - 1, 0x80);
    check_dropped_with(SENDER_AT + 3, 2);
    check_dropped_with(SENDER_AT, 0x80);
    check_dropped_with(FROM_END, 0);
    check_dropped_with(TO_END, 1);

    memcpy(bytes + 1, offer, sizeof offer); /* it need not be aligned */
    CHECK(weft_cm_receive(net.nodes[0].cm, bytes + 1, sizeof offer, 0));
    CHECK(link_of(0, 1, 2)->attached_to == 258 && net.datagrams == 1);
    end();
}
