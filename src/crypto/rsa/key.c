#include "crypto/rsa/key.h"

#include "crypto/rsa/modular.h"
#include "crypto/secret.h"

void sv_rsa_prepare_public(struct sv_rsa_public *key, size_t bits)
{
	key->bits = bits;
	key->bytes = (bits + 7) / 8;
	key->n.limbs = sv_limbs_for(bits);
	sv_modulus_prepare(sv_rsa_arithmetic(), &key->n, bits);
	sv_mark_public(&key->n, sizeof key->n);
}

void sv_rsa_export_modulus(uint8_t *modulus, const struct sv_rsa_public *key)
{
	sv_number_store(modulus, key->bytes, key->n.value);
}

bool sv_rsa_import_modulus(struct sv_rsa_public *key, const uint8_t *modulus, size_t len)
{
	if (len < SV_RSA_MIN_BITS / 8 || len > SV_RSA_MAX_BYTES || modulus[0] < 0x80 ||
	    modulus[len - 1] % 2 == 0)
		return false;
	*key = (struct sv_rsa_public){ .exponent = { RSA_USUAL_EXPONENT } };
	sv_number_load(key->n.value, SV_MAX_LIMBS, modulus, len);
	sv_rsa_prepare_public(key, 8 * len);
	return true;
}
