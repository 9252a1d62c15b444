library_sources += files(
  'downlink.c',
  'file_source.c',
  'latency/measure.c',
  'latency/probe.c',
  'latency/stages.c',
  'line.c',
  'loopback.c',
  'recorder.c',
  'send_delay.c',
  'tones.c',
  'uplink.c',
  'voice.c',
)
