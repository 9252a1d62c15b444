#include "net/libnice.h"

#include <dlfcn.h>
#include <string.h>

#define SYMBOL(name) { #name, &lib->name },

bool sv_libnice_load(struct sv_libnice *lib, struct sv_error *err)
{
	const struct {
		const char *name;
		void *pointer;
	} symbols[] = { SV_LIBNICE_FUNCTIONS(SYMBOL) };

	/* Never closed: GLib cannot be unloaded. */
	void *library = dlopen("libnice.so.10", RTLD_NOW), *function = library;

	for (size_t i = 0; function && i < SV_COUNT(symbols); i++) {
		function = dlsym(library, symbols[i].name);
		memcpy(symbols[i].pointer, &function, sizeof function);
	}
	return function || sv_fail(err, SV_EXIT_FAILURE, "install libnice (Debian: libnice10)",
	                           "invitations need libnice: %s", dlerror());
}
