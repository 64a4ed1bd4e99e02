/* PSM2 lets a process open it by one route: directly, or as a provider of libfabric. */
#pragma once

/* Set by the fabric that has taken it, while the fabrics start. */
extern bool weft_psm2_is_claimed;
