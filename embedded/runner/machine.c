#include "machine.h"

#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unicorn/unicorn.h>

#include "thumb_model.h"

#define RAM_AT 0x20000000U
#define RAM_SIZE 0x20000U
#define STACK_AT (RAM_AT + RAM_SIZE / 2)
#define STACK_TOP (RAM_AT + RAM_SIZE - 16)
#define RETURN_AT (FLASH_AT + FLASH_SIZE - 16)
#define INSTRUCTIONS_MAX 1000000000 /* in one call; more is an endless loop */

struct registers {
	int first, second, stack, link, counter;
};

static const struct registers arm = { UC_ARM_REG_R0, UC_ARM_REG_R1, UC_ARM_REG_SP, UC_ARM_REG_LR,
	                              UC_ARM_REG_PC };
static const struct registers arm64 = { UC_ARM64_REG_X0, UC_ARM64_REG_X1, UC_ARM64_REG_SP,
	                                UC_ARM64_REG_LR, UC_ARM64_REG_PC };
static const struct registers riscv = { UC_RISCV_REG_A0, UC_RISCV_REG_A1, UC_RISCV_REG_SP,
	                                UC_RISCV_REG_RA, UC_RISCV_REG_PC };

static const struct core {
	const char *name;
	unsigned elf_machine;
	uc_arch arch;
	uc_mode mode;
	int model;
	const struct registers *registers;
	enum thumb_rules rules; /* on a Cortex-M */
} cores[] = {
	{ "cortex-m3", EM_ARM, UC_ARCH_ARM, UC_MODE_THUMB, UC_CPU_ARM_CORTEX_M3, &arm, THUMB_M3 },
	{ "cortex-m4", EM_ARM, UC_ARCH_ARM, UC_MODE_THUMB, UC_CPU_ARM_CORTEX_M4, &arm, THUMB_M4 },
	{ "cortex-m4-basic", EM_ARM, UC_ARCH_ARM, UC_MODE_THUMB, UC_CPU_ARM_CORTEX_M4, &arm,
	  THUMB_BASIC },
	{ "rv32i", EM_RISCV, UC_ARCH_RISCV, UC_MODE_RISCV32, UC_CPU_RISCV32_BASE32, &riscv, 0 },
	{ "armv8-a", EM_AARCH64, UC_ARCH_ARM64, UC_MODE_ARM, UC_CPU_ARM64_A72, &arm64, 0 },
};

struct machine {
	const struct core *core;
	uc_engine *engine;
	struct elf_image image;
	uint64_t jobs_end;
	bool touched[FLASH_SIZE];

	/* The call in progress. */
	struct meter meter;
	struct thumb_model model;
	bool in_library;
	uint64_t instructions, entry_stack;
};

static void must(uc_err status)
{
	if (status != UC_ERR_OK)
		errx(1, "the emulator stopped: %s", uc_strerror(status));
}

/* On a little-endian host, these two serve registers of either width. */
static uint64_t get(struct machine *machine, int name)
{
	uint64_t value = 0;

	must(uc_reg_read(machine->engine, name, &value));
	return value;
}

static void set(struct machine *machine, int name, uint64_t value)
{
	must(uc_reg_write(machine->engine, name, &value));
}

static bool is_thumb(const struct machine *machine)
{
	return machine->core->arch == UC_ARCH_ARM;
}

static bool is_library(const struct machine *machine, uint64_t address)
{
	return address >= machine->jobs_end && address < RETURN_AT;
}

static void note_address(struct machine *machine, uint64_t address)
{
	uint64_t mixed = (machine->meter.trace ^ address) * 0x9e3779b97f4a7c15;

	machine->meter.trace = mixed ^ mixed >> 32;
	if (is_library(machine, address))
		machine->touched[address - FLASH_AT] = true;
}

/* Meters the time up to `address` and, unless the call has returned, the instruction there. */
static void advance(struct machine *machine, uint64_t address)
{
	unsigned passed = 0, own = 1;

	if (is_thumb(machine))
		passed = thumb_model_step(&machine->model,
		                          machine->image.flash + (address - FLASH_AT), &own);
	if (machine->in_library)
		machine->meter.cycles += passed;
	else if (is_library(machine, address))
		machine->entry_stack = get(machine, machine->core->registers->stack);
	machine->in_library = is_library(machine, address);
	if (machine->in_library) {
		machine->meter.cycles += own;
		note_address(machine, address);
	}
}

static void on_instruction(uc_engine *engine, uint64_t address, uint32_t size, void *context)
{
	struct machine *machine = context;

	(void)engine, (void)size;
	if (++machine->instructions > INSTRUCTIONS_MAX)
		errx(1, "the image loops at %#" PRIx64, address);
	if (address != RETURN_AT)
		advance(machine, address);
}

static void on_access(uc_engine *engine, uc_mem_type type, uint64_t address, int size,
                      int64_t value, void *context)
{
	struct machine *machine = context;
	bool strict = machine->core->arch == UC_ARCH_RISCV || machine->model.needs_alignment;

	(void)engine, (void)value;
	if (strict && address % (unsigned)SV_MIN(size, 4))
		errx(1, "a real core would fault on the unaligned access at %#" PRIx64, address);
	if (!machine->in_library)
		return;
	if (is_thumb(machine) && type == UC_MEM_READ)
		machine->meter.cycles +=
			thumb_model_load_penalty(&machine->model, address, (unsigned)size);
	note_address(machine, address);
	if (address >= STACK_AT && address < machine->entry_stack)
		machine->meter.stack = SV_MAX(machine->meter.stack, machine->entry_stack - address);
}

static const struct core *core_named(const char *name)
{
	for (size_t i = 0; i < SV_COUNT(cores); i++)
		if (!strcmp(cores[i].name, name))
			return &cores[i];
	errx(2, "there is no core \"%s\"; choose cortex-m3, cortex-m4, rv32i or armv8-a", name);
}

static void start_engine(struct machine *machine)
{
	const struct core *core = machine->core;
	uc_hook hook;

	must(uc_open(core->arch, core->mode, &machine->engine));

	uc_engine *engine = machine->engine;

	must(uc_ctl_set_cpu_model(engine, core->model));
	must(uc_mem_map(engine, FLASH_AT, FLASH_SIZE, UC_PROT_READ | UC_PROT_EXEC));
	must(uc_mem_write(engine, FLASH_AT, machine->image.flash, FLASH_SIZE));
	must(uc_mem_map(engine, RAM_AT, RAM_SIZE, UC_PROT_READ | UC_PROT_WRITE));
	must(uc_hook_add(engine, &hook, UC_HOOK_CODE, __extension__(void *) on_instruction, machine,
	                 1, 0));
	must(uc_hook_add(engine, &hook, UC_HOOK_MEM_READ | UC_HOOK_MEM_WRITE,
	                 __extension__(void *) on_access, machine, 1, 0));
	if (core->arch == UC_ARCH_ARM64)
		set(machine, UC_ARM64_REG_CPACR_EL1, 3 << 20); /* allows NEON */
}

struct machine *machine_open(const char *core, const char *image_path)
{
	struct machine *machine = calloc(1, sizeof *machine);

	if (!machine)
		errx(1, "out of memory");
	machine->core = core_named(core);
	elf_image_read(&machine->image, image_path);
	if (machine->image.machine != machine->core->elf_machine)
		errx(2, "%s is not for %s; name the core that it was built for", image_path, core);
	machine->jobs_end = elf_image_address(&machine->image, "jobs_end");
	start_engine(machine);
	return machine;
}

void machine_close(struct machine *machine)
{
	must(uc_close(machine->engine));
	free(machine);
}

const struct elf_image *machine_image(const struct machine *machine)
{
	return &machine->image;
}

void machine_write(struct machine *machine, uint64_t address, const void *bytes, size_t len)
{
	must(uc_mem_write(machine->engine, address, bytes, len));
}

void machine_read(struct machine *machine, uint64_t address, void *bytes, size_t len)
{
	must(uc_mem_read(machine->engine, address, bytes, len));
}

uint32_t machine_call(struct machine *machine, const char *function, uint32_t first,
                      uint32_t second, struct meter *meter)
{
	const struct registers *registers = machine->core->registers;
	uint64_t entry = elf_image_address(&machine->image, function);

	machine->meter = (struct meter){ 0 };
	machine->model = (struct thumb_model){ .rules = machine->core->rules };
	machine->instructions = 0;
	set(machine, registers->first, first);
	set(machine, registers->second, second);
	set(machine, registers->stack, STACK_TOP);
	set(machine, registers->link, RETURN_AT | is_thumb(machine));

	uc_err status = uc_emu_start(machine->engine, entry | is_thumb(machine), RETURN_AT, 0, 0);

	if (status != UC_ERR_OK)
		errx(1, "%s stopped at %#" PRIx64 ": %s", function,
		     get(machine, registers->counter), uc_strerror(status));
	advance(machine, RETURN_AT);
	if (meter)
		*meter = machine->meter;
	return (uint32_t)get(machine, registers->first);
}

struct footprint machine_take_footprint(struct machine *machine)
{
	struct footprint footprint = { 0 };

	for (size_t i = 0; i < machine->image.symbol_count; i++) {
		const struct symbol *symbol = &machine->image.symbols[i];

		if (is_library(machine, symbol->address) &&
		    symbol->size < RETURN_AT - symbol->address &&
		    memchr(machine->touched + (symbol->address - FLASH_AT), true, symbol->size))
			*(symbol->is_function ? &footprint.code : &footprint.tables) +=
				symbol->size;
	}
	memset(machine->touched, 0, sizeof machine->touched);
	return footprint;
}
