library_sources = []
program_sources = []
foreach layer : ['base', 'crypto', 'dsp', 'frame', 'audio', 'net', 'keys', 'channel', 'file',
    'engine', 'bench', 'cli']
  subdir(layer)
endforeach

core_args = strict_warnings
if get_option('fuzz')
  core_args += ['-fsanitize=fuzzer-no-link',
    '-fsanitize-coverage-ignorelist=' + meson.project_source_root() / 'tests/fuzz/unguided.txt']
endif

headers = include_directories('.', '../include')
core_library = static_library('core', library_sources + program_sources, c_args: core_args,
  include_directories: headers, gnu_symbol_visibility: 'hidden', dependencies: libraries)
core = declare_dependency(link_with: core_library, include_directories: headers,
  dependencies: libraries)

# The program links the same objects statically, since its other commands use the inner layers too.
exports = files('libsvoice.map')
libsvoice = shared_library('svoice', objects: core_library.extract_objects(library_sources),
  version: '1.0.0', dependencies: libraries, link_depends: exports,
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'libsvoice.map', install: true)
install_headers('../include/svoice.h')
import('pkgconfig').generate(name: 'svoice', description: 'Private voice calls',
  libraries: ['-L${libdir}', '-lsvoice'])

svoice = executable('svoice', 'cli/main.c', c_args: strict_warnings, dependencies: core,
  install: true)
