/* CRC32C, the checksum of iSCSI. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Extends `crc`, the checksum of the bytes before these; that of no bytes is zero. Any thread may
 * call it. It uses the processor's instruction, if there is one. */
uint32_t weft_crc32c(uint32_t crc, const void *data, size_t bytes);

/* What it does if there is none. */
uint32_t weft_crc32c_by_table(uint32_t crc, const void *data, size_t bytes);
