#include "crypto/kernel.h"

#if defined(__x86_64__)

#include <cpuid.h>
#include <stdatomic.h>

#define HAS_ALL(bits, wanted) (((bits) & (wanted)) == (wanted))

enum {
	SAVES_YMM = 0x06,
	SAVES_ZMM = 0xe6,
	FEATURES_KNOWN = 1 << 30,
};

static unsigned registers_saved_by_system(unsigned leaf1_ecx)
{
	unsigned low = 0, high;

	if (HAS_ALL(leaf1_ecx, bit_OSXSAVE | bit_AVX))
		__asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
	return low;
}

static unsigned detect(void)
{
	unsigned unused, basic = 0, ebx = 0, ecx = 0, found = 0;

	__get_cpuid(1, &unused, &unused, &basic, &unused);
	__get_cpuid_count(7, 0, &unused, &ebx, &ecx, &unused);
	unsigned saved = registers_saved_by_system(basic);

	if (HAS_ALL(basic, bit_AES | bit_PCLMUL | bit_SSE4_1))
		found |= SV_CPU_AESNI;
	if (HAS_ALL(basic, bit_SSE4_1) && HAS_ALL(ebx, bit_SHA))
		found |= SV_CPU_SHANI;
	if (HAS_ALL(ebx, bit_ADX | bit_BMI2))
		found |= SV_CPU_ADX;
	if (!HAS_ALL(saved, SAVES_YMM) || !HAS_ALL(ebx, bit_AVX2 | bit_BMI | bit_BMI2))
		return found;
	found |= SV_CPU_AVX2;
	if (HAS_ALL(ecx, bit_VAES | bit_VPCLMULQDQ))
		found |= SV_CPU_VAES;
	if (HAS_ALL(saved, SAVES_ZMM) &&
	    HAS_ALL(ebx, bit_AVX512F | bit_AVX512BW | bit_AVX512DQ | bit_AVX512VL))
		found |= SV_CPU_AVX512 | (ebx & bit_AVX512IFMA ? SV_CPU_IFMA : 0);
	return found;
}

/* CPUID traps to the hypervisor in a virtual machine, so it is asked once. */
unsigned sv_cpu_features(void)
{
	static atomic_uint cached;
	unsigned features = atomic_load_explicit(&cached, memory_order_relaxed);

	if (!features) {
		features = detect() | FEATURES_KNOWN;
		atomic_store_explicit(&cached, features, memory_order_relaxed);
	}
	return features & ~(unsigned)FEATURES_KNOWN;
}

#elif defined(__aarch64__) && defined(__linux__)

#include <sys/auxv.h>

unsigned sv_cpu_features(void)
{
	unsigned long hwcaps = getauxval(AT_HWCAP);
	unsigned found = 0;

	if (hwcaps & HWCAP_ASIMD)
		found |= SV_CPU_NEON;
	if ((hwcaps & HWCAP_AES) && (hwcaps & HWCAP_PMULL))
		found |= SV_CPU_ARM_AES;
	if (hwcaps & HWCAP_SHA2)
		found |= SV_CPU_ARM_SHA2;
	return found;
}

#else

unsigned sv_cpu_features(void)
{
	return 0;
}

#endif
