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
