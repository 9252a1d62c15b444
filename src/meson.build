sources = run_command('find', '.', '-name', '*.c', '!', '-name', 'main.c', '!', '-name', 'ice.c', '!', '-name', 'ice_absent.c', '!', '-name', 'libnice.c', check: true).stdout().split()

# Only libnice's headers are used here: net/libnice.c loads it when an invitation needs it.
nice = dependency('nice', version: '>= 0.1.16', required: get_option('nat'), include_type: 'system')
if nice.found()
  sources += files('net/ice.c', 'net/libnice.c')
  libraries += [nice.partial_dependency(compile_args: true), cc.find_library('dl')]
else
  sources += files('net/ice_absent.c')
endif

core_args = strict_warnings
if get_option('fuzz')
  core_args += ['-fsanitize=fuzzer-no-link',
    '-fsanitize-coverage-ignorelist=' + meson.project_source_root() / 'tests/fuzz/unguided.txt']
endif

core_library = static_library('svoice', sources, c_args: core_args, dependencies: libraries)
core = declare_dependency(link_with: core_library, include_directories: '.', dependencies: libraries)

svoice = executable('svoice', 'cli/main.c', c_args: strict_warnings, link_whole: core_library,
  dependencies: core, install: true)
