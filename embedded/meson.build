# The freestanding library, and an image of it for the runner. See docs/embedded.md.
crypto = '../src/crypto'
family = host_machine.cpu_family()

names = [
  'cpu.c', 'kernel.c', 'secret.c',
  'aes/aes.c', 'aes/generic.c', 'aes/reference.c', 'aes/same.c', 'aes/sbox.c',
  'aes/sliced_scalar.c', 'aes/sliced_vector.c', 'aes/table.c',
  'keccak/permute.c', 'keccak/sponge.c',
  'mlkem/mlkem.c', 'mlkem/portable.c', 'mlkem/reference.c', 'mlkem/roots.c',
  'sha256/hmac.c', 'sha256/portable.c', 'sha256/sha256.c',
  'speedy/constants.c', 'speedy/portable.c', 'speedy/reference.c', 'speedy/speedy.c',
]
image_sources = files('image/jobs.c', 'image/string.c', 'example/seal_frame.c')
if family == 'arm'
  names += ['aes/same_m4.c', 'aes/same_m4_rounds.S', 'aes/thumb2.S']
  image_sources += files('image/known_cycles.S')
elif family == 'aarch64'
  # Only here is there GCM: its portable kernel needs a constant-time multiplier.
  names += ['aes/armv8.c', 'aes/sliced_neon.c', 'mlkem/neon.c', 'sha256/armv8.c',
    'gcm/arm64.c', 'gcm/gcm.c', 'gcm/generic.c', 'gcm/portable.c', 'gcm/reference.c']
endif
sources = files('svoice_crypto.c')
foreach name : names
  sources += files(crypto / name)
endforeach

includes = include_directories('.', '../src')
flags = strict_warnings + ['-ffreestanding', '-ffunction-sections', '-fdata-sections',
  '-fno-stack-protector', '-U__linux__']

# The kernels order their work to keep few values alive; these passes of GCC would undo that.
flags += cc.get_supported_arguments('-fno-tree-reassoc')
if family == 'riscv32'
  flags += cc.get_supported_arguments('-fno-schedule-insns')
endif

library = static_library('svoice-crypto', sources, c_args: flags, include_directories: includes,
  pic: false, install: true)
install_headers('svoice_crypto.h')

executable('image.elf', image_sources, c_args: flags, include_directories: includes,
  link_with: library, link_depends: 'image/link.ld', pie: false,
  link_args: ['-nostdlib', '-static', '-Wl,--build-id=none',
    '-T', meson.current_source_dir() / 'image/link.ld', '-lgcc'])
