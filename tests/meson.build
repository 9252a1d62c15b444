cmocka = dependency('cmocka', required: get_option('tests'))
json = dependency('json-c', required: get_option('tests'))
if not cmocka.found() or not json.found()
  subdir_done()
endif

# unit/LAYER/test_NAME.c
unit_tests = [
  'audio/capture',
  'audio/playback',
  'audio/samples',
  'audio/sound_files',
  'base/atomic_file',
  'base/privileges',
  'base/ring',
  'base/text',
  'base/thread',
  'bench/bench',
  'bench/probe',
  'channel/channel_fixtures',
  'channel/channel_junk',
  'channel/channel_paths',
  'channel/channel_races',
  'channel/channel_secrets',
  'channel/channel_setup',
  'channel/channel_table',
  'channel/channel_trust',
  'channel/channel_voice',
  'channel/noise',
  'cli/config',
  'cli/pairing',
  'cli/key_presses',
  'crypto/aes',
  'crypto/gcm',
  'crypto/keccak',
  'crypto/mlkem',
  'crypto/ntru',
  'crypto/rsa',
  'crypto/rsa_pem',
  'crypto/sha256',
  'crypto/speedy',
  'crypto/suite',
  'dsp/concealment',
  'dsp/denoise',
  'dsp/downmix',
  'dsp/drift_resampler',
  'dsp/echo',
  'dsp/fft',
  'dsp/resample',
  'dsp/stretch',
  'engine/answer',
  'engine/endpoints',
  'engine/events',
  'engine/library_files',
  'engine/paths',
  'engine/recorder',
  'engine/roster',
  'engine/send_delay',
  'engine/voice',
  'file/file',
  'file/manifest',
  'file/passphrase_text',
  'file/salvage',
  'file/signature',
  'frame/codec',
  'frame/format',
  'frame/group_sound',
  'frame/melp',
  'frame/melp_bits',
  'frame/music',
  'frame/music_long',
  'frame/payload',
  'frame/payload_2',
  'frame/playout',
  'frame/playout_long',
  'frame/rate_control_long',
  'keys/peers',
  'net/address',
  'net/impairment',
  'net/invitation',
  'net/punch',
  'net/server',
]

# e2e/test_NAME.py. The first are also the suite that ThreadSanitizer runs.
threaded_tests = [
  'call',
  'controls',
  'devices',
  'files',
  'folders',
  'group',
  'latency',
  'messages',
  'microphone',
  'music',
  'nat',
  'network',
  'recording',
  'reach',
  'sound_server',
  'trust',
]
other_tests = [
  'bench',
  'file_format',
  'files_terminal',
  'keys',
  'pair',
  'library',
  'project',
  'real_time',
  'sample_sounds',
  'second_peer',
  'second_peer_v2',
  'server',
  'secrets',
  'signatures',
  'sound_files',
  'terminal',
]

# fuzz/fuzz_NAME.c
fuzz_targets = [
  'control',
  'control_stream',
  'datagrams',
  'file_chunks',
  'file_details',
  'file_header',
  'handshake',
  'invitation',
  'key_file',
  'manifest',
  'melp',
  'music',
  'message_index',
  'passphrase',
  'peers',
  'playout',
  'reach',
  'roster',
  'rsa_pem',
  'settings',
  'wav',
]

support_modules = [
  'babble',
  'check',
  'kat_random',
  'kernels',
  'puppet',
  'scene',
  'sealed',
  'steered_random',
  'test_card',
  'tones',
  'vocoder',
  'voice_sim',
  'world',
  'wycheproof',
]
programs = [
  'constant_time_mlkem',
  'constant_time_ntru',
  'constant_time_rsa',
  'constant_time_speedy',
  'constant_time_symmetric',
  'ntru_tool',
]
plugins = [
  'allocation_watch',
  'awkward_card',
  'soft_engine',
]

test_environment = {
  'SVOICE': svoice.full_path(),
  'SVOICE_BUILD': meson.project_build_root(),
  'SVOICE_SOURCE': meson.project_source_root(),
  'SVOICE_VECTORS': get_option('vectors'),
  'SVOICE_WAVS': get_option('wavs'),
  'SVOICE_NAT': nice.found().to_string(),
  'SVOICE_SANITIZE': get_option('b_sanitize'),
  'PYTHONDONTWRITEBYTECODE': '1',
}

test_libraries = [core, cmocka, json]
support_sources = []
foreach name : support_modules
  support_sources += 'support' / name + '.c'
endforeach
support = declare_dependency(dependencies: test_libraries,
  link_with: static_library('support', support_sources, dependencies: test_libraries))

helpers = [svoice, libsvoice]
foreach name : programs
  helpers += executable(name, 'programs' / name + '.c', dependencies: support)
endforeach
foreach name : plugins
  helpers += shared_module(name, 'plugins' / name + '.c', c_args: '-DPIC', name_prefix: '',
    dependencies: libraries)
endforeach

# Distributions install pytest for their own Python, which may not be the first on the path.
python = find_program('/usr/bin/python3', 'python3')
has_pytest = run_command(python, '-c', 'import pytest, numpy', check: false).returncode() == 0
if not has_pytest
  assert(not get_option('tests').enabled(), 'the end-to-end tests need pytest and numpy')
  warning('pytest or numpy is missing, so the end-to-end tests are left out')
endif
foreach name : has_pytest ? threaded_tests + other_tests : []
  test('e2e_test_' + name, python, args: ['-m', 'pytest', '-q', files('e2e/test_' + name + '.py')],
    env: test_environment, depends: helpers, timeout: 600,
    suite: name in threaded_tests ? ['e2e', 'threads'] : 'e2e')
endforeach

foreach path : unit_tests
  name = 'test_' + path.split('/')[1]
  program = executable(name, 'unit' / path.split('/')[0] / name + '.c', dependencies: support)
  suite = name in ['test_endpoints', 'test_recorder', 'test_voice'] ? ['unit', 'threads'] : ['unit']
  test(name, program, env: test_environment, depends: helpers, timeout: 300,
    suite: name.endswith('_long') or name == 'test_echo' ? ['unit', 'long'] : suite)
endforeach

foreach name : get_option('fuzz') ? fuzz_targets : []
  executable('fuzz_' + name, 'fuzz/fuzz_' + name + '.c', link_args: '-fsanitize=fuzzer',
    dependencies: support)
endforeach
