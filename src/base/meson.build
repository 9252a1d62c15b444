library_sources += files(
  'atomic_file.c',
  'clock.c',
  'error.c',
  'fields.c',
  'io.c',
  'priority.c',
  'privileges.c',
  'ring.c',
  'text.c',
  'thread.c',
)

dbus = dependency('dbus-1', required: get_option('rtkit'), include_type: 'system')
library_sources += files(dbus.found() ? 'rtkit.c' : 'rtkit_absent.c')
libraries += [dbus]
