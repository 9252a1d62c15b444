# By layer, from the top down.
modules = {
  'cli': ['args', 'bench', 'bench_json', 'bench_plan', 'bench_tables', 'call', 'command', 'config',
    'decrypt', 'device_test', 'devices', 'encrypt', 'id', 'json', 'latency', 'latency_report',
    'listen', 'peers', 'talk', 'voice_options'],
  'cli/files': ['audience', 'bar', 'batch', 'guard', 'key_file', 'keyring', 'output', 'passphrase',
    'play', 'prompt', 'report', 'task', 'units'],
  'cli/session': ['announce', 'confinement', 'console', 'controls', 'display', 'ending', 'life',
    'media', 'party', 'rendezvous', 'reply', 'session', 'settings', 'signals', 'state', 'target',
    'terminal'],
  'bench': ['aes_jobs', 'babble', 'cores', 'energy', 'frames', 'gcm_jobs', 'job', 'ntru_jobs',
    'operations', 'rsa_jobs', 'sha256_jobs', 'speedy_jobs', 'stages', 'survey', 'timing', 'verify',
    'whole_call'],
  'call': ['cable', 'downlink', 'line', 'pace', 'recital', 'recorder', 'tones', 'uplink', 'voice'],
  'call/latency': ['measure', 'probe', 'stages'],
  'file': ['chunk', 'decrypt', 'encrypt', 'glance', 'header', 'passphrase_text', 'pump',
    'recipient', 'salvage', 'scan', 'sink', 'voice', 'voice_reader', 'voice_writer'],
  'channel': ['agreement', 'channel', 'control', 'conversation', 'dialer', 'epoch', 'farewell',
    'gate', 'handshake', 'lobby', 'noise', 'notes', 'packet', 'receiver', 'roaming', 'sender',
    'session', 'terms', 'word_list', 'words'],
  'keys': ['armour', 'fields', 'folder', 'identity', 'peer_line', 'peers', 'peers_file',
    'public_key', 'text_file', 'used_codes'],
  'net': ['address', 'chute', 'impairment', 'invitation', 'servers', 'simulator', 'udp'],
  'audio': ['capture', 'card_clock', 'catalogue', 'coded', 'envelope', 'lag', 'margin', 'negotiate',
    'pcm', 'playback', 'priority', 'samples', 'slot', 'sound_reader', 'source', 'stream', 'trial',
    'wav', 'wav_writer'],
  'frame': ['arrivals', 'codec', 'drift', 'format', 'mender', 'pacer', 'packer', 'payload',
    'planner', 'playout', 'store', 'survey'],
  'frame/melp': ['analysis', 'bits', 'codebooks', 'contour', 'decoder', 'encoder', 'enhance',
    'envelope', 'filter', 'fit', 'levels', 'lpc', 'pitch', 'search', 'spectrum', 'synthesis',
    'voicing'],
  'dsp': ['bands', 'denoise', 'downmix', 'echo', 'fft', 'noise_floor', 'resample', 'shaper',
    'stretch', 'sustain', 'trim'],
  'dsp/echo': ['alignment', 'block', 'canceller', 'filter', 'finder', 'reference', 'suppressor'],
  'crypto': ['cpu', 'families', 'kernel', 'secret', 'suite'],
  'crypto/aes': ['aes', 'armv8', 'evp', 'generic', 'openssl', 'reference', 'same', 'same_m4',
    'sbox', 'sliced_avx2', 'sliced_neon', 'sliced_scalar', 'sliced_vector', 'table', 'x86_aesni',
    'x86_avx512', 'x86_serial', 'x86_vaes'],
  'crypto/gcm': ['arm64', 'gcm', 'generic', 'openssl', 'portable', 'reference', 'x86_aesni',
    'x86_avx512', 'x86_vaes'],
  'crypto/ntru': ['avx2', 'ntru', 'pack', 'portable', 'random', 'reference', 'sha3'],
  'crypto/rsa': ['adx', 'evp', 'generate', 'ifma', 'kernels', 'key', 'modular', 'number', 'oaep',
    'openssl', 'pem', 'portable', 'reference', 'rsa', 'window'],
  'crypto/sha256': ['armv8', 'hkdf', 'hmac', 'openssl', 'portable', 'sha256', 'shani'],
  'crypto/speedy': ['avx2', 'constants', 'portable', 'reference', 'speedy'],
  'base': ['atomic_file', 'clock', 'error', 'io', 'privileges', 'ring', 'text', 'thread'],
}

sources = []
foreach folder, names : modules
  foreach name : names
    sources += folder / name + '.c'
  endforeach
endforeach

# Only libnice's headers are used here: net/libnice.c loads it when an invitation needs it.
nice = dependency('nice', version: '>= 0.1.16', required: get_option('nat'), include_type: 'system')
if nice.found()
  sources += ['net/ice.c', 'net/libnice.c']
  libraries += [nice.partial_dependency(compile_args: true), cc.find_library('dl')]
else
  sources += 'net/ice_absent.c'
endif

core_args = strict_warnings
if get_option('fuzz')
  core_args += ['-fsanitize=fuzzer-no-link',
    '-fsanitize-coverage-ignorelist=' + meson.project_source_root() / 'tests/fuzz/unguided.txt']
endif

core_library = static_library('svoice', sources, c_args: core_args, dependencies: libraries)
core = declare_dependency(link_with: core_library, include_directories: '.', dependencies: libraries)

svoice = executable('svoice', 'cli/main.c', c_args: strict_warnings, dependencies: core,
  install: true)
