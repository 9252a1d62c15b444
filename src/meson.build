sources = run_command('find', '.', '-name', '*.c', '!', '-name', 'main.c', check: true).stdout().split()

core_library = static_library('svoice', sources, c_args: strict_warnings, dependencies: libraries)
core = declare_dependency(link_with: core_library, include_directories: '.', dependencies: libraries)

svoice = executable('svoice', 'cli/main.c', c_args: strict_warnings, link_whole: core_library,
  dependencies: core, install: true)
