#include "cm_udcm/room.h"

#include "cm_udcm/manager.h"
#include "util/compiler.h"

enum {
    /* Between two looks at a connection, and so the least that it stays open by this end's will. */
    IDLE_NS = 4 * 1000 * 1000,
    /* Those who wait are starving once a connection is found busy this often, and none idle. */
    STARVING_LOOKS = 12,
    /* After so many, or when nobody waits, a device that has refused is asked for more again. */
    ADMISSIONS_WHILE_SHRUNK = 256,
};

static struct weft_cm_seat *seat_of(struct weft_link *link)
{
    return link ? weft_container_of(link, struct weft_cm_seat, link) : nullptr;
}

static size_t count_of(const struct weft_cm_room *room, enum weft_cm_row first,
                       enum weft_cm_row last)
{
    size_t count = 0;
    for (enum weft_cm_row row = first; row <= last; row++)
        count += room->counts[row];
    return count;
}

static size_t held(const struct weft_cm_room *room)
{
    return count_of(room, WEFT_CM_ROW_OFFERED, WEFT_CM_ROW_STAYING);
}

static size_t most_offers(const struct weft_cm_room *room)
{
    return room->limit / 2;
}

static size_t offers_left(const struct weft_cm_room *room)
{
    return most_offers(room) - weft_min(most_offers(room), room->counts[WEFT_CM_ROW_OFFERED]);
}

/* Those that wait for nothing but room. */
static size_t demand(const struct weft_cm_room *room)
{
    return room->counts[WEFT_CM_ROW_TO_ANSWER] +
           weft_min(room->counts[WEFT_CM_ROW_TO_OFFER], offers_left(room));
}

static bool is_short(const struct weft_cm_room *room)
{
    return held(room) - room->counts[WEFT_CM_ROW_LEAVING] + demand(room) > room->limit;
}

static void append(struct weft_cm_room *room, struct weft_cm_seat *seat, int64_t now)
{
    weft_chain_append(&room->rows[seat->row], &seat->link);
    seat->since = now;
}

void weft_cm_room_move(struct weft_cm_room *room, struct weft_cm_seat *seat, enum weft_cm_row row,
                       int64_t now)
{
    if (seat->row == row)
        return;
    if (seat->row != WEFT_CM_ROW_NONE) {
        weft_chain_remove(&room->rows[seat->row], &seat->link);
        room->counts[seat->row]--;
    }
    *seat = (struct weft_cm_seat){.row = (uint8_t)row};
    if (row != WEFT_CM_ROW_NONE) {
        append(room, seat, now);
        room->counts[row]++;
    }
}

bool weft_cm_room_is_spare(const struct weft_cm_room *room, enum weft_cm_row row)
{
    return held(room) + demand(room) < room->limit &&
           (row == WEFT_CM_ROW_TO_ANSWER || offers_left(room) > room->counts[WEFT_CM_ROW_TO_OFFER]);
}

void weft_cm_room_shrink(struct weft_cm_room *room)
{
    room->limit = weft_max(held(room), 2);
    room->admitted = 0;
}

struct weft_cm_seat *weft_cm_room_to_withdraw(const struct weft_cm_room *room)
{
    if (room->counts[WEFT_CM_ROW_OFFERED] <= most_offers(room))
        return nullptr;
    return seat_of(room->rows[WEFT_CM_ROW_OFFERED]->previous);
}

struct weft_cm_seat *weft_cm_room_to_admit(struct weft_cm_room *room)
{
    if (room->admitted >= ADMISSIONS_WHILE_SHRUNK ||
        !count_of(room, WEFT_CM_ROW_TO_OFFER, WEFT_CM_ROW_PAUSED))
        room->limit = room->cap;
    if (held(room) >= room->limit || !demand(room))
        return nullptr;
    room->admitted++;
    /* The two rows take turns, so that neither starves. */
    struct weft_link *offer = offers_left(room) ? room->rows[WEFT_CM_ROW_TO_OFFER] : nullptr;
    struct weft_link *answer = room->rows[WEFT_CM_ROW_TO_ANSWER];
    room->answered_last = answer && !(offer && room->answered_last);
    return seat_of(room->answered_last ? answer : offer);
}

struct weft_cm_seat *weft_cm_room_to_inspect(struct weft_cm_room *room, int64_t now)
{
    if (!is_short(room))
        room->search++;
    return weft_cm_room_deadline(room) <= now ? seat_of(room->rows[WEFT_CM_ROW_OPEN]) : nullptr;
}

bool weft_cm_room_judge(struct weft_cm_room *room, struct weft_cm_seat *seat, bool was_used,
                        int64_t now)
{
    if (!was_used) {
        room->search++;
        return true;
    }
    if (seat->search != room->search) {
        seat->search = room->search;
        seat->busy_looks = 0;
    }
    if (++seat->busy_looks > STARVING_LOOKS)
        return true;
    weft_chain_remove(&room->rows[seat->row], &seat->link);
    append(room, seat, now);
    return false;
}

int64_t weft_cm_room_deadline(const struct weft_cm_room *room)
{
    const struct weft_cm_seat *oldest = seat_of(room->rows[WEFT_CM_ROW_OPEN]);
    return oldest && is_short(room) ? oldest->since + IDLE_NS : WEFT_CM_NEVER;
}
