library_sources += files(
  'address.c',
  'datagram_pipe.c',
  'impairment.c',
  'invitation.c',
  'servers.c',
  'simulator.c',
  'udp.c',
)

# Only libnice's headers are used here: libnice.c loads it when a call needs it.
nice = dependency('nice', version: '>= 0.1.16', required: get_option('nat'), include_type: 'system')
if nice.found()
  library_sources += files('ice.c', 'libnice.c')
  libraries += [nice.partial_dependency(compile_args: true), cc.find_library('dl')]
else
  library_sources += files('ice_absent.c')
endif
