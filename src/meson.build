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

core_library = static_library('core', library_sources + program_sources, c_args: core_args,
  dependencies: libraries)
core = declare_dependency(link_with: core_library, include_directories: '.', dependencies: libraries)

svoice = executable('svoice', 'cli/main.c', c_args: strict_warnings, dependencies: core,
  install: true)
