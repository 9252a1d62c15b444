library_sources += files(
  'address.c',
  'certificate.c',
  'datagram_pipe.c',
  'impairment.c',
  'invitation.c',
  'lan.c',
  'lookup.c',
  'mqtt.c',
  'punch.c',
  'relay.c',
  'retained.c',
  'server.c',
  'sigpipe.c',
  'simulator.c',
  'stun.c',
  'udp.c',
  'via.c',
)

libraries += [dependency('libmosquitto', version: '>= 2.0'), dependency('libssl', version: '>= 3.0')]

# Only libnice's headers are used here: libnice.c loads it when a call needs it.
nice = dependency('nice', version: '>= 0.1.16', required: get_option('nat'), include_type: 'system')
if nice.found()
  library_sources += files('ice.c', 'libnice.c')
  libraries += [nice.partial_dependency(compile_args: true), cc.find_library('dl')]
else
  library_sources += files('ice_absent.c')
endif
