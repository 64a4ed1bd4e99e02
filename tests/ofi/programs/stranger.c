/* Rank 0 also plays another job: from an endpoint of its own, on loopback, it sends rank 1's
 * endpoint frames, and a seal, that lack the secret. Then the two ranks talk as usual. */
#include "../../support/check.h"

#include <netinet/in.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <string.h>

/* Empty, shorter than a header, a PING, a packet, the longest frame, and a longer one. */
static const size_t lengths[] = {0, 7, 24, 72, 65432, 66000};

static struct sockaddr_in own_listener(void)
{
    struct sockaddr_in address = {};
    for (int file = 0, listens; file < 256; file++)
        if (getsockopt(file, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens}) ==
                0 &&
            listens)
            CHECK(getsockname(file, (struct sockaddr *)&address, &(socklen_t){sizeof address}) ==
                  0);
    CHECK(address.sin_addr.s_addr == htonl(INADDR_LOOPBACK));
    return address;
}

static void intrude(struct sockaddr_in victim)
{
    struct fi_info *hints = fi_allocinfo(), *info;
    hints->caps = FI_MSG | FI_RMA;
    hints->ep_attr->type = FI_EP_RDM;
    CHECK(!fi_getinfo(FI_VERSION(1, 11), "127.0.0.1", nullptr, FI_SOURCE, hints, &info));
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *completions;
    struct fid_ep *endpoint;
    CHECK(!fi_fabric(info->fabric_attr, &fabric, nullptr) &&
          !fi_domain(fabric, info, &domain, nullptr));
    CHECK(!fi_av_open(domain, &(struct fi_av_attr){}, &addresses, nullptr));
    CHECK(!fi_cq_open(domain, &(struct fi_cq_attr){.format = FI_CQ_FORMAT_CONTEXT}, &completions,
                      nullptr));
    CHECK(!fi_endpoint(domain, info, &endpoint, nullptr) &&
          !fi_ep_bind(endpoint, &addresses->fid, 0));
    CHECK(!fi_ep_bind(endpoint, &completions->fid, FI_TRANSMIT | FI_RECV) && !fi_enable(endpoint));
    fi_addr_t target;
    CHECK(fi_av_insert(addresses, &victim, 1, &target, 0, nullptr) == 1);

    static char zeroes[66000]; /* which read as rank 0's first packet of records */
    struct fi_msg_rma no_bytes = {.addr = target}; /* so it needs no key */
    for (size_t index = 0; index <= sizeof lengths / sizeof *lengths; index++) {
        struct fi_cq_entry entry;
        while ((index ? fi_send(endpoint, zeroes, lengths[index - 1], nullptr, target, nullptr)
                      : fi_writemsg(endpoint, &no_bytes, FI_COMPLETION | FI_REMOTE_CQ_DATA)) ==
               -FI_EAGAIN)
            fi_cq_read(completions, &entry, 0);
        while (fi_cq_read(completions, &entry, 1) == -FI_EAGAIN)
            continue;
    }
    sleep_ms(200);
    struct fid *handles[] = {&endpoint->fid, &completions->fid, &addresses->fid, &domain->fid,
                             &fabric->fid};
    for (size_t index = 0; index < sizeof handles / sizeof(struct fid *); index++)
        fi_close(handles[index]);
    fi_freeinfo(info);
    fi_freeinfo(hints);
}

int main(void)
{
    start(2);
    struct sockaddr_in victim = own_listener();
    MPI_Bcast(&victim, sizeof victim, MPI_BYTE, 1, WORLD);
    if (rank == 0)
        intrude(victim);
    for (int round = 0, sum; round < 100; round++) {
        MPI_Allreduce(&round, &sum, 1, MPI_INT, MPI_SUM, WORLD);
        CHECK(sum == 2 * round);
    }
    return finish();
}
