/* The runner's memory, as in runner/machine.c. The jobs' own code and constants come first,
 * up to a symbol, so that the runner can leave them out of its figures. */
ENTRY(job_select)

SECTIONS
{
	.text 0x10000 : {
		*jobs.c.o(.text .text.* .rodata .rodata.* .srodata .srodata.*)
		jobs_end = .;
		*(.text .text.*)
		*(.rodata .rodata.* .srodata .srodata.*)
	}
	.bss 0x20000000 : {
		*(.bss .bss.* .sbss .sbss.*)
	}
	/DISCARD/ : {
		*(.ARM.exidx* .eh_frame .note.*)
	}
}
