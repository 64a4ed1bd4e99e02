#include "cm_udcm/datagram.h"

#include <endian.h>
#include <string.h>

enum { MAGIC = 0x5765434d /* "WeCM" */, VERSION = 1 };

/* Big-endian. */
struct wire {
    uint32_t magic;
    uint8_t version, kind;
    uint16_t port;
    uint64_t job;
    uint32_t sender, addressee;
    uint64_t from, to;
    uint32_t queue_pair, first_packet;
};

static_assert(sizeof(struct wire) == WEFT_CM_ENCODED_BYTES, "it has no padding");
static_assert(sizeof(struct wire) <= WEFT_CM_DATAGRAM_BYTES, "it fits the driver's buffers");

void weft_cm_encode(const struct weft_cm_options *sender, struct weft_cm_key key,
                    const struct weft_cm_message *message, uint8_t datagram[WEFT_CM_ENCODED_BYTES])
{
    struct wire wire = {
        .magic = htobe32(MAGIC),
        .version = VERSION,
        .kind = (uint8_t)message->kind,
        .port = htobe16((uint16_t)key.port),
        .job = htobe64(sender->job),
        .sender = htobe32((uint32_t)sender->rank),
        .addressee = htobe32((uint32_t)key.peer),
        .from = htobe64(message->from),
        .to = htobe64(message->to),
        .queue_pair = htobe32(message->address.queue_pair),
        .first_packet = htobe32(message->address.first_packet),
    };
    memcpy(datagram, &wire, sizeof wire);
}

static bool names_the_right_ends(const struct wire *wire)
{
    switch (wire->kind) {
    case WEFT_CM_SAY_OFFERED:
    case WEFT_CM_SAY_GONE:
        return wire->from && !wire->to;
    case WEFT_CM_SAY_ATTACHED:
    case WEFT_CM_SAY_OPEN:
    case WEFT_CM_SAY_DRAINING:
    case WEFT_CM_SAY_DRAINED:
        return wire->from && wire->to;
    case WEFT_CM_SAY_BUSY:
    case WEFT_CM_SAY_REFUSED:
        return !wire->from && wire->to;
    default:
        return false;
    }
}

bool weft_cm_decode(const struct weft_cm_options *addressee, const void *datagram, size_t bytes,
                    struct weft_cm_key *key, struct weft_cm_message *message)
{
    struct wire wire;
    if (bytes != sizeof wire)
        return false;
    memcpy(&wire, datagram, sizeof wire);
    if (be32toh(wire.magic) != MAGIC || wire.version != VERSION ||
        be64toh(wire.job) != addressee->job ||
        be32toh(wire.addressee) != (uint32_t)addressee->rank ||
        be32toh(wire.sender) >= (uint32_t)addressee->size ||
        be16toh(wire.port) >= addressee->ports || !names_the_right_ends(&wire))
        return false;
    *key = (struct weft_cm_key){.peer = (int)be32toh(wire.sender), .port = be16toh(wire.port)};
    *message = (struct weft_cm_message){
        .kind = wire.kind,
        .from = be64toh(wire.from),
        .to = be64toh(wire.to),
        .address = {be32toh(wire.queue_pair), be32toh(wire.first_packet)},
    };
    return true;
}
