project('svoice', 'c',
  version: '2.0.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2', 'b_pie=true'])

cc = meson.get_compiler('c')

add_project_arguments('-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64',
  '-DSV_VERSION="@0@"'.format(meson.project_version()), language: 'c')

strict_warnings = cc.get_supported_arguments('-Wpedantic', '-Wconversion', '-Wshadow', '-Wvla',
  '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wundef', '-Wwrite-strings',
  '-Wimplicit-fallthrough')

# Firmware gets the symmetric kernels alone, with no libraries and no operating system.
if host_machine.system() == 'none'
  subdir('embedded')
  subdir_done()
endif

# In ISO C these processors work out floats as doubles, which cannot then enter vectors of floats.
if host_machine.cpu_family() in ['x86', 's390x']
  add_project_arguments(cc.get_supported_arguments('-fexcess-precision=fast'), language: 'c')
endif

# For the loops that dsp/vector.h marks. Under a sanitizer they cannot be vectorised, which clang
# would remark on.
add_project_arguments(cc.get_supported_arguments('-fopenmp-simd', '-Wno-pass-failed'), language: 'c')

hardening = ['-fstack-protector-strong', '-fstack-clash-protection', '-fcf-protection']
# Fortified calls need the optimiser, and hide what they do from the sanitizers.
if get_option('optimization') not in ['0', 'g'] and get_option('b_sanitize') == 'none'
  hardening += ['-Wp,-U_FORTIFY_SOURCE,-D_FORTIFY_SOURCE=2']
endif
add_project_arguments(cc.get_supported_arguments(hardening), language: 'c')
add_project_link_arguments('-Wl,-z,relro', '-Wl,-z,now', '-Wl,-z,noexecstack', language: 'c')

libraries = [
  dependency('alsa'),
  dependency('opus'),
  dependency('libsodium'),
  dependency('libcrypto', version: '>= 3.0'),
  dependency('speexdsp'),
  dependency('sndfile'),
  dependency('threads'),
  cc.find_library('unistring', has_headers: 'uninorm.h'),
  cc.find_library('m'),
]

subdir('src')
subdir('data')
subdir('examples')
install_man('man/svoice.1', 'man/libsvoice.3')
subdir('tests')
subdir('embedded/runner')
subdir('bench')
subdir('tools')
