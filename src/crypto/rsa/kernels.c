#include "crypto/rsa/kernels.h"

const struct sv_kernel *const sv_rsa_kernels[] = {
#ifdef RSA_X86_KERNELS
	&sv_rsa_ifma.kernel,
	&sv_rsa_adx.kernel,
#endif
	&sv_rsa_portable.kernel,
	&sv_rsa_reference.kernel,
#if __STDC_HOSTED__
	&sv_rsa_openssl.kernel,
#endif
	NULL,
};

const struct sv_rsa_peer *sv_rsa_selected_peer(void)
{
	return ((const struct sv_rsa_kernel *)sv_kernel_select(sv_rsa_kernels))->peer;
}

const struct sv_rsa_kernel *sv_rsa_arithmetic(void)
{
	return (const struct sv_rsa_kernel *)(sv_rsa_selected_peer()
	                                              ? sv_kernel_default(sv_rsa_kernels)
	                                              : sv_kernel_select(sv_rsa_kernels));
}
