/* Stands in front of libpsm2, and fails the call that FAULT names: "connect", once the real one has
 * let the peers connect, or "write", for a send of more than a packet. */
#include <dlfcn.h>
#include <psm2.h>
#include <psm2_mq.h>
#include <stdlib.h>
#include <string.h>

#define REAL(name) ((typeof(name) *)dlsym(RTLD_NEXT, #name))

static bool has_fault(const char *name)
{
    const char *fault = getenv("FAULT");
    return fault && strcmp(fault, name) == 0;
}

psm2_error_t psm2_ep_connect(psm2_ep_t ep, int num_of_epid, const psm2_epid_t *array_of_epid,
                             const int *array_of_epid_mask, psm2_error_t *array_of_errors,
                             psm2_epaddr_t *array_of_epaddr, int64_t timeout)
{
    psm2_error_t error = REAL(psm2_ep_connect)(ep, num_of_epid, array_of_epid, array_of_epid_mask,
                                               array_of_errors, array_of_epaddr, timeout);
    return has_fault("connect") ? array_of_errors[0] = PSM2_TIMEOUT : error;
}

psm2_error_t psm2_mq_isend2(psm2_mq_t mq, psm2_epaddr_t dest, uint32_t flags, psm2_mq_tag_t *stag,
                            const void *buf, uint32_t len, void *context, psm2_mq_req_t *req)
{
    if (len > 16 << 10 && has_fault("write"))
        return PSM2_EP_NO_NETWORK;
    return REAL(psm2_mq_isend2)(mq, dest, flags, stag, buf, len, context, req);
}
