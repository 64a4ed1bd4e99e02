#include "transports/ofi/provider.h"

#include "launch/directory.h"
#include "launch/job.h"
#include "transports/catalogue.h"
#include "transports/net/claim.h"
#include "transports/ofi/interface.h"
#include "util/compiler.h"
#include "util/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The best first. psm3 also offers itself on plain Ethernet. shm reaches no other node, so it is
 * used only if FI_PROVIDER names it. */
static const struct weft_ofi_provider providers[] = {
    {.name = "cxi", .most_endpoints = 4},
    {.name = "efa", .most_endpoints = 4},
    {.name = "opx", .most_endpoints = 1},
    {.name = "psm2", .most_endpoints = 1, .cannot_wake = true},
    {.name = "verbs;ofi_rxm", .most_endpoints = 1},
    {.name = "net", .most_endpoints = 9, .is_tcp = true, .is_one_stream = true},
    {.name = "tcp", .most_endpoints = 9, .is_tcp = true, .is_one_stream = true},
    {.name = "tcp;ofi_rxm", .most_endpoints = 1, .is_tcp = true},
    {.name = "psm3", .most_endpoints = 1, .cannot_wake = true},
    {.name = "shm", .most_endpoints = 9},
};

static const char *providers_named(void)
{
    const char *names = getenv("FI_PROVIDER");
    return names ? names : "";
}

/* Every mode that is offered here is honoured in endpoint.c and pipe.c. */
static struct fi_info *list_offers(char *why)
{
    struct fi_info *hints = weft_fi.dupinfo(nullptr), *offers = nullptr;
    hints->caps = FI_MSG | FI_RMA | FI_SEND | FI_RECV | FI_WRITE | FI_REMOTE_WRITE;
    hints->mode = FI_CONTEXT | FI_CONTEXT2 | FI_ASYNC_IOV;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->resource_mgmt = FI_RM_ENABLED;
    hints->domain_attr->control_progress = FI_PROGRESS_UNSPEC;
    hints->domain_attr->data_progress = FI_PROGRESS_MANUAL;
    hints->domain_attr->mr_mode =
        FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY | FI_MR_ENDPOINT;
    int error = weft_fi.getinfo(WEFT_FI_API, nullptr, nullptr, 0, hints, &offers);
    weft_fi.freeinfo(hints);
    if (error)
        snprintf(why, WEFT_WHY_BYTES, "libfabric has no provider of reliable datagrams and RMA%s%s",
                 providers_named()[0] ? " among FI_PROVIDER=" : "", providers_named());
    return error ? nullptr : offers;
}

static bool is_by(const struct fi_info *offer, const struct weft_ofi_provider *provider)
{
    return strcmp(offer->fabric_attr->prov_name, provider->name) == 0;
}

static bool has_ip_address(const struct fi_info *offer)
{
    return offer->src_addr &&
           (offer->addr_format == FI_SOCKADDR_IN || offer->addr_format == FI_SOCKADDR_IN6);
}

static bool is_named(const struct weft_ofi_provider *provider, const char *name)
{
    return strcmp(provider->name, name) == 0;
}

static bool is_allowed(const struct fi_info *offer, const struct weft_ofi_provider *provider)
{
    const char *wanted = weft_settings.interface;
    if (!is_by(offer, provider) || (is_named(provider, "psm2") && weft_psm2_is_claimed))
        return false;
    if (is_named(provider, "shm"))
        return strstr(providers_named(), "shm");
    return !wanted[0] || strcmp(offer->domain_attr->name, wanted) == 0 ||
           (has_ip_address(offer) && weft_interface_has(wanted, offer->src_addr));
}

/* With no address, any will do. */
static struct fi_info *find_offer(struct fi_info *offers, const struct weft_ofi_provider *provider,
                                  const struct sockaddr *address)
{
    for (struct fi_info *offer = offers; offer; offer = offer->next)
        if (is_allowed(offer, provider) &&
            (!address || (has_ip_address(offer) && weft_ip_equal(offer->src_addr, address))))
            return offer;
    return nullptr;
}

/* A bit for each provider that this process cannot use. */
static uint64_t find_lacking(struct fi_info *offers, char *why)
{
    uint64_t lacking = UINT64_MAX;
    for (size_t index = 0; index < weft_length_of(providers); index++)
        if (find_offer(offers, &providers[index], nullptr))
            lacking &= ~(UINT64_C(1) << index);
    if (offers && lacking == UINT64_MAX && weft_settings.interface[0])
        snprintf(why, WEFT_WHY_BYTES,
                 "libfabric has no device or interface that is up and is "
                 "called %s (see WEFT_INTERFACE)",
                 weft_settings.interface);
    else if (offers && lacking == UINT64_MAX)
        snprintf(why, WEFT_WHY_BYTES,
                 "libfabric offers only providers that Weft does not use, "
                 "such as %s",
                 offers->fabric_attr->prov_name);
    return lacking;
}

static void describe_job(void)
{
    char text[40];
    snprintf(text, sizeof text, "%d", weft_job.size);
    weft_fi_suggest("FI_UNIVERSE_SIZE", text);
    /* Omni-Path keeps jobs apart by this. It is half of the secret, which leaves the rest. */
    uint32_t job = (uint32_t)(weft_directory_secret() >> 32);
    snprintf(text, sizeof text, "%08" PRIx32 "-0000-4000-8000-000077656674", job);
    weft_fi_suggest("FI_PSM2_UUID", text);
    weft_fi_suggest("FI_PSM3_UUID", text);
    weft_fi_suggest("FI_OPX_UUID", text);
}

/* Where Weft's own verbs transport has started and left ranks apart, so would libfabric's. */
static uint64_t find_redundant(void)
{
    uint64_t redundant = 0;
    int card = weft_transport_catalogue[WEFT_TRANSPORTS_VERBS].card;
    for (size_t index = 0; index < weft_length_of(providers); index++)
        if (is_named(&providers[index], "verbs;ofi_rxm") &&
            weft_directory_has_card(card, weft_job.rank))
            redundant |= UINT64_C(1) << index;
    return redundant;
}

static bool open_provider(struct weft_ofi_opener opener, const struct weft_ofi_provider *provider,
                          struct fi_info *offers, const union weft_ip *address, char *why)
{
    struct fi_info *offer =
        find_offer(offers, provider, provider->is_tcp ? &address->any : nullptr);
    if (!offer)
        snprintf(why, WEFT_WHY_BYTES,
                 "libfabric's %s provider does not offer %s, which leads to the other nodes",
                 provider->name, weft_ip_text(&address->any).text);
    return offer && opener.open(provider, offer, why);
}

/* After the last, those that did open it leave the others to say why not. */
static bool open_best(struct weft_ofi_opener opener, uint64_t common, struct fi_info *offers,
                      char *why)
{
    union weft_ip address = {};
    weft_for_each_bit(index, common) {
        const struct weft_ofi_provider *provider = &providers[index];
        if (provider->is_tcp && !address.any.sa_family &&
            !weft_interface_choose(&address, why, WEFT_WHY_BYTES))
            return false;
        bool opened = open_provider(opener, provider, offers, &address, why);
        if (common >> index == 1 || !weft_directory_meet(!opened)) {
            weft_psm2_is_claimed |= is_named(provider, "psm2");
            return opened;
        }
        if (opened)
            opener.close();
        else if (!provider->is_tcp && weft_directory_state(WEFT_TOPIC_FALLBACK, ""))
            dprintf(STDERR_FILENO, "weft: on rank %d %s; trying a slower provider\n", weft_job.rank,
                    why);
    }
    if (!why[0])
        snprintf(why, WEFT_WHY_BYTES, "libfabric has no provider that all other ranks have too");
    return false;
}

bool weft_ofi_choose(struct weft_ofi_opener opener, char why[WEFT_WHY_BYTES])
{
    describe_job();
    struct fi_info *offers = weft_fi_load(why, WEFT_WHY_BYTES) ? list_offers(why) : nullptr;
    uint64_t common = ~weft_directory_meet(find_lacking(offers, why) | find_redundant());
    bool opened = open_best(opener, common, offers, why);
    if (offers)
        weft_fi.freeinfo(offers);
    return opened;
}

/* A layer repeats the offers of the provider below it. */
static bool is_repeat(struct fi_info *offers, const struct fi_info *offer,
                      const struct weft_ofi_provider *provider)
{
    for (; offers != offer; offers = offers->next)
        if (is_by(offers, provider) &&
            strcmp(offers->domain_attr->name, offer->domain_attr->name) == 0 &&
            strcmp(offers->fabric_attr->name, offer->fabric_attr->name) == 0)
            return true;
    return false;
}

static void describe_offer(FILE *out, const struct fi_info *offer,
                           const struct weft_ofi_provider *provider)
{
    fprintf(out, "    %s on %s", provider->name, offer->domain_attr->name);
    if (has_ip_address(offer))
        fprintf(out, " (%s)", weft_ip_text(offer->src_addr).text);
    fprintf(out, ": up to %d endpoint%s%s\n", provider->most_endpoints,
            provider->most_endpoints == 1 ? "" : "s",
            is_allowed(offer, provider) ? "" : "; ruled out");
}

void weft_ofi_survey(FILE *out)
{
    char why[WEFT_WHY_BYTES] = "";
    struct fi_info *offers = weft_fi_load(why, sizeof why) ? list_offers(why) : nullptr;
    uint64_t usable = ~find_lacking(offers, why);
    if (usable)
        fprintf(out, "    Can start, on libfabric %u.%u, with the %s provider.\n",
                FI_MAJOR(weft_fi.version()), FI_MINOR(weft_fi.version()),
                providers[__builtin_ctzll(usable)].name);
    else
        fprintf(out, "    Cannot start: %s.\n", why);
    for (size_t index = 0; index < weft_length_of(providers); index++)
        for (struct fi_info *offer = offers; offer; offer = offer->next)
            if (is_by(offer, &providers[index]) && !is_repeat(offers, offer, &providers[index]))
                describe_offer(out, offer, &providers[index]);
    if (offers)
        weft_fi.freeinfo(offers);
}
