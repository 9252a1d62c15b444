# Runs firmware images on this machine. See docs/embedded.md.
unicorn = dependency('unicorn', version: '>= 2', required: get_option('runner'),
  include_type: 'system')
if unicorn.found() and not meson.is_cross_build()
  executable('runner', 'check.c', 'elf_image.c', 'machine.c', 'main.c', 'measure.c', 'task.c',
    'thumb_model.c', '../image/jobs.c', '../example/seal_frame.c', '../svoice_crypto.c',
    c_args: strict_warnings, include_directories: '..', dependencies: [core, unicorn],
    build_by_default: get_option('runner').enabled())
endif
