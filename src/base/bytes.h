/* Integers in a stated byte order, at any alignment, on any host. */
#pragma once

#include "base/base.h"

static inline uint16_t sv_load_be16(const uint8_t *p)
{
	return (uint16_t)(p[0] << 8 | p[1]);
}

static inline uint32_t sv_load_be32(const uint8_t *p)
{
	return (uint32_t)p[0] << 24 | (uint32_t)p[1] << 16 | (uint32_t)p[2] << 8 | p[3];
}

static inline uint64_t sv_load_be64(const uint8_t *p)
{
	return (uint64_t)sv_load_be32(p) << 32 | sv_load_be32(p + 4);
}

static inline uint16_t sv_load_le16(const uint8_t *p)
{
	return (uint16_t)(p[1] << 8 | p[0]);
}

static inline uint32_t sv_load_le32(const uint8_t *p)
{
	return (uint32_t)p[3] << 24 | (uint32_t)p[2] << 16 | (uint32_t)p[1] << 8 | p[0];
}

static inline uint64_t sv_load_le64(const uint8_t *p)
{
	return (uint64_t)sv_load_le32(p + 4) << 32 | sv_load_le32(p);
}

static inline void sv_store_be16(uint8_t *p, uint16_t value)
{
	p[0] = (uint8_t)(value >> 8);
	p[1] = (uint8_t)value;
}

static inline void sv_store_be32(uint8_t *p, uint32_t value)
{
	sv_store_be16(p, (uint16_t)(value >> 16));
	sv_store_be16(p + 2, (uint16_t)value);
}

static inline void sv_store_be64(uint8_t *p, uint64_t value)
{
	sv_store_be32(p, (uint32_t)(value >> 32));
	sv_store_be32(p + 4, (uint32_t)value);
}

static inline void sv_store_le16(uint8_t *p, uint16_t value)
{
	p[0] = (uint8_t)value;
	p[1] = (uint8_t)(value >> 8);
}

static inline void sv_store_le32(uint8_t *p, uint32_t value)
{
	sv_store_le16(p, (uint16_t)value);
	sv_store_le16(p + 2, (uint16_t)(value >> 16));
}

static inline void sv_store_le64(uint8_t *p, uint64_t value)
{
	sv_store_le32(p, (uint32_t)value);
	sv_store_le32(p + 4, (uint32_t)(value >> 32));
}
