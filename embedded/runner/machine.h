/* An emulated processor with an image loaded, which meters what it runs. Any fault ends the program
 * with a message. */
#pragma once

#include "elf_image.h"

/* Where the runner may keep a job: clear of the image's variables and of the stack. */
#define MACHINE_JOB_AT 0x20008000U

/* What the library did in one call. The jobs' own code is left out. */
struct meter {
	uint64_t cycles; /* modelled on a Cortex-M; elsewhere, instructions */
	uint64_t stack;  /* the most bytes in use */
	uint64_t trace;  /* a hash of the address of every instruction, read and write */
};

struct footprint {
	uint64_t code, tables; /* bytes in the functions run, and in the constants read */
};

struct machine;

/* `core` is the name of a file in embedded/cross, without its ending. */
struct machine *machine_open(const char *core, const char *image_path);
void machine_close(struct machine *machine);

const struct elf_image *machine_image(const struct machine *machine);

void machine_write(struct machine *machine, uint64_t address, const void *bytes, size_t len);
void machine_read(struct machine *machine, uint64_t address, void *bytes, size_t len);

/* Calls a function of the image with two arguments, and returns its result. */
uint32_t machine_call(struct machine *machine, const char *function, uint32_t first,
                      uint32_t second, struct meter *meter);

/* Covers all calls since it was last taken. */
struct footprint machine_take_footprint(struct machine *machine);
