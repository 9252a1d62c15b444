/* A firmware image, read from a little-endian ELF file of either width. */
#pragma once

#include "base/base.h"

#define FLASH_AT 0x10000U /* as in image/link.ld */
#define FLASH_SIZE 0x80000U

struct symbol {
	char name[64];
	uint64_t address, size; /* without Thumb's low bit */
	bool is_function;
};

struct elf_image {
	unsigned machine; /* EM_ARM and so on */
	_Alignas(4) uint8_t flash[FLASH_SIZE];
	struct symbol symbols[1024];
	size_t symbol_count;
};

/* These two end the program with a message if they fail. An image has no initialised RAM. */
void elf_image_read(struct elf_image *image, const char *path);
uint64_t elf_image_address(const struct elf_image *image, const char *symbol);
