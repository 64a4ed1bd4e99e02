#include "rma/bundle.h"

#include "rma/command.h"
#include "util/fatal.h"

/* Its outgoing bytes follow. */
struct entry {
    int64_t offset;
    uint16_t bytes, outgoing_bytes;
    struct weft_action action;
};

static size_t span_of(size_t outgoing_bytes)
{
    return weft_round_up(sizeof(struct entry) + outgoing_bytes, alignof(struct entry));
}

struct weft_bundle *weft_bundle_create(void)
{
    struct weft_bundle *bundle = weft_allocate(sizeof *bundle);
    bundle->access_bytes = bundle->answer_bytes = bundle->fetch_count = 0;
    return bundle;
}

bool weft_bundle_add(struct weft_bundle *bundle, const struct weft_rma *access)
{
    size_t bytes = access->target.bytes, outgoing_bytes = access->outgoing.bytes;
    if (bundle->access_bytes + span_of(outgoing_bytes) > sizeof bundle->accesses)
        return false;
    if (access->fetches) {
        if (bundle->fetch_count == WEFT_BUNDLE_FETCHES ||
            bundle->answer_bytes + bytes > sizeof bundle->answer)
            return false;
        bundle->results[bundle->fetch_count++] = (struct iovec){access->incoming.base, bytes};
        bundle->answer_bytes += bytes;
    }
    struct entry *entry = (struct entry *)&bundle->accesses[bundle->access_bytes];
    *entry = (struct entry){(intptr_t)access->target.base, (uint16_t)bytes,
                            (uint16_t)outgoing_bytes, weft_action_of(access)};
    weft_copy_bytes((char *)(entry + 1), access->outgoing.base, outgoing_bytes);
    bundle->access_bytes += span_of(outgoing_bytes);
    return true;
}

void weft_bundle_perform(struct weft_buffer accesses, char *answer, char *base,
                         struct weft_win_locks *locks)
{
    for (size_t done = 0; done < accesses.bytes;) {
        struct entry *entry = weft_displace(accesses.base, (ptrdiff_t)done);
        struct weft_rma access = weft_action_access(entry->action);
        access.target =
            (struct weft_buffer){weft_displace(base, entry->offset), entry->bytes, nullptr};
        access.outgoing = (struct weft_buffer){entry + 1, entry->outgoing_bytes, nullptr};
        access.incoming = (struct weft_buffer){answer, access.fetches ? entry->bytes : 0, nullptr};
        weft_rma_perform(&access, locks);
        answer = weft_displace(answer, (ptrdiff_t)access.incoming.bytes);
        done += span_of(entry->outgoing_bytes);
    }
}

void weft_bundle_deliver(const struct weft_bundle *bundle)
{
    const char *next = bundle->answer;
    for (size_t index = 0; index < bundle->fetch_count; next += bundle->results[index++].iov_len)
        weft_copy_bytes(bundle->results[index].iov_base, next, bundle->results[index].iov_len);
}
