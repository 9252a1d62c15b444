/* Reads the input as each kind of setting that users write: the configuration file, a TURN login
 * and --simulate. */
#include <sodium.h>
#include <stdlib.h>

#include "cli/config.h"
#include "net/impairment.h"
#include "net/via.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct sv_via_servers servers = { .login = NULL };
	struct sv_impairment link;
	struct sv_config config;
	struct sv_error err;

	if (sodium_init() < 0)
		abort();
	if (sv_impairment_parse(&link, text, &err) && sv_impairment_next(&link) < 0)
		abort();
	if (sv_via_set_login(&servers, text, "input", &err) && !*servers.login->password)
		abort();
	sv_via_free(&servers);
	if (sv_config_parse(&config, text, "input", &err)) {
		const char *device = sv_args_device(&config.defaults, "capture");

		if (device && !*device)
			abort();
	}
	free(text);
	return 0;
}
