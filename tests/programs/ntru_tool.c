/* Lends NTRU to the tests in Python, which has none. Raw bytes in, raw bytes out:
 *   keygen: nothing -> public key, secret key
 *   encaps: public key -> ciphertext, shared secret
 *   decaps: ciphertext, secret key -> shared secret */
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "crypto/ntru/ntru.h"

int main(int argc, char **argv)
{
	uint8_t in[SV_NTRU_CIPHERTEXT_BYTES + SV_NTRU_SECRET_BYTES], out[sizeof in];
	size_t got = fread(in, 1, sizeof in, stdin), len = 0;

	if (argc != 2 || sodium_init() < 0)
		return 2;
	if (strcmp(argv[1], "keygen") == 0) {
		sv_ntru_keygen(out, out + SV_NTRU_PUBLIC_BYTES);
		len = SV_NTRU_PUBLIC_BYTES + SV_NTRU_SECRET_BYTES;
	} else if (strcmp(argv[1], "encaps") == 0 && got == SV_NTRU_PUBLIC_BYTES) {
		sv_ntru_encaps(out, out + SV_NTRU_CIPHERTEXT_BYTES, in);
		len = SV_NTRU_CIPHERTEXT_BYTES + SV_NTRU_SHARED_BYTES;
	} else if (strcmp(argv[1], "decaps") == 0 && got == sizeof in) {
		sv_ntru_decaps(out, in, in + SV_NTRU_CIPHERTEXT_BYTES);
		len = SV_NTRU_SHARED_BYTES;
	}
	return fwrite(out, len, 1, stdout) != 1;
}
