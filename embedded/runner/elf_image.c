#include "elf_image.h"

#include <elf.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

/* A member of an ELF structure of either width, which starts `at` bytes into the file. */
#define MEMBER_OF(file, type, at, member)                                                          \
	read_number(file, (at) + offsetof(type, member), sizeof((type *)0)->member)
#define MEMBER(file, type, at, member)                                                             \
	((file)->wide ? MEMBER_OF(file, Elf64_##type, at, member)                                  \
	              : MEMBER_OF(file, Elf32_##type, at, member))

struct file {
	FILE *stream;
	const char *path;
	bool wide;
};

static void read_bytes(const struct file *file, uint64_t at, void *bytes, size_t len)
{
	if (fseeko(file->stream, (off_t)at, SEEK_SET) || fread(bytes, 1, len, file->stream) != len)
		errx(1, "%s is cut short; build it again", file->path);
}

static uint64_t read_number(const struct file *file, uint64_t at, size_t len)
{
	uint8_t bytes[8];
	uint64_t number = 0;

	read_bytes(file, at, bytes, len);
	while (len--)
		number = number << 8 | bytes[len];
	return number;
}

static uint64_t section_header(const struct file *file, uint64_t index)
{
	return MEMBER(file, Ehdr, 0, e_shoff) + index * MEMBER(file, Ehdr, 0, e_shentsize);
}

static void read_symbol(struct elf_image *image, const struct file *file, uint64_t at,
                        uint64_t names_at)
{
	uint64_t info = MEMBER(file, Sym, at, st_info), size = MEMBER(file, Sym, at, st_size);

	if (!size && ELF32_ST_BIND(info) != STB_GLOBAL)
		return;
	if (image->symbol_count == SV_COUNT(image->symbols))
		errx(1, "%s has too many symbols", file->path);

	struct symbol *symbol = &image->symbols[image->symbol_count++];

	read_bytes(file, names_at + MEMBER(file, Sym, at, st_name), symbol->name,
	           sizeof symbol->name - 1);
	symbol->is_function = ELF32_ST_TYPE(info) == STT_FUNC;
	symbol->address = MEMBER(file, Sym, at, st_value) & ~(uint64_t)symbol->is_function;
	symbol->size = size;
}

static void read_section(struct elf_image *image, const struct file *file, uint64_t header)
{
	uint64_t at = MEMBER(file, Shdr, header, sh_offset),
		 size = MEMBER(file, Shdr, header, sh_size);
	uint64_t type = MEMBER(file, Shdr, header, sh_type);
	uint64_t offset = MEMBER(file, Shdr, header, sh_addr) - FLASH_AT;

	if (type == SHT_SYMTAB) {
		uint64_t names = section_header(file, MEMBER(file, Shdr, header, sh_link));
		size_t step = file->wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);

		for (uint64_t done = 0; done < size; done += step)
			read_symbol(image, file, at + done, MEMBER(file, Shdr, names, sh_offset));
	} else if (type == SHT_PROGBITS && size &&
	           MEMBER(file, Shdr, header, sh_flags) & SHF_ALLOC) {
		if (offset > FLASH_SIZE || size > FLASH_SIZE - offset)
			errx(1,
			     "%s lies outside the flash; give an image.elf from a firmware build",
			     file->path);
		read_bytes(file, at, image->flash + offset, size);
	}
}

void elf_image_read(struct elf_image *image, const char *path)
{
	struct file file = { .stream = fopen(path, "rb"), .path = path };
	uint8_t identity[EI_NIDENT];

	if (!file.stream)
		err(1, "cannot open %s", path);
	read_bytes(&file, 0, identity, sizeof identity);
	if (memcmp(identity, ELFMAG, SELFMAG) != 0 || identity[EI_DATA] != ELFDATA2LSB)
		errx(1, "%s is not little-endian ELF; give an image.elf from a firmware build",
		     path);
	file.wide = identity[EI_CLASS] == ELFCLASS64;
	memset(image, 0, sizeof *image);
	image->machine = (unsigned)MEMBER(&file, Ehdr, 0, e_machine);
	for (uint64_t i = 0; i < MEMBER(&file, Ehdr, 0, e_shnum); i++)
		read_section(image, &file, section_header(&file, i));
	fclose(file.stream);
}

uint64_t elf_image_address(const struct elf_image *image, const char *symbol)
{
	for (size_t i = 0; i < image->symbol_count; i++)
		if (!strcmp(image->symbols[i].name, symbol))
			return image->symbols[i].address;
	errx(1, "the image has no %s; give an image.elf from a firmware build", symbol);
}
