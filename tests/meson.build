cmocka = dependency('cmocka', required: get_option('tests'))
json = dependency('json-c', required: get_option('tests'))
if not cmocka.found() or not json.found()
  subdir_done()
endif

# unit/LAYER/test_NAME.c
unit_tests = {
  'cli': ['config'],
  'bench': ['bench'],
  'call': ['pace', 'probe'],
  'file': ['file', 'passphrase_text', 'salvage'],
  'channel': ['channel_fixtures', 'channel_junk', 'channel_secrets', 'channel_setup',
    'channel_voice', 'noise'],
  'net': ['address', 'impairment', 'invitation'],
  'audio': ['capture', 'playback', 'samples', 'sound_files'],
  'frame': ['codec', 'format', 'melp', 'melp_bits', 'payload', 'playout', 'playout_long'],
  'dsp': ['denoise', 'downmix', 'echo', 'fft', 'resample', 'stretch', 'sustain', 'trim'],
  'crypto': ['aes', 'gcm', 'ntru', 'rsa', 'rsa_pem', 'sha256', 'speedy', 'suite'],
  'base': ['atomic_file', 'privileges', 'ring', 'text'],
}

# e2e/test_NAME.py. The first are also the suite that ThreadSanitizer runs.
threaded_tests = ['call', 'devices', 'files', 'latency', 'microphone', 'nat', 'network',
  'sound_server', 'trust']
other_tests = ['bench', 'file_format', 'files_terminal', 'keys', 'project', 'real_time',
  'sample_sounds', 'second_peer', 'terminal']

# fuzz/fuzz_NAME.c
fuzz_targets = ['control', 'datagrams', 'file_chunks', 'file_header', 'invitation', 'key_file',
  'melp', 'passphrase', 'peers', 'playout', 'rsa_pem', 'settings', 'wav']

support_modules = ['babble', 'check', 'kat_random', 'kernels', 'puppet', 'scene', 'sealed',
  'steered_random', 'test_card', 'tones', 'vocoder', 'voice_sim', 'world', 'wycheproof']
programs = ['constant_time_ntru', 'constant_time_rsa', 'constant_time_speedy',
  'constant_time_symmetric', 'ntru_tool']
plugins = ['allocation_watch', 'awkward_card']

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

helpers = [svoice]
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

foreach layer, names : unit_tests
  foreach name : names
    program = executable('test_' + name, 'unit' / layer / 'test_' + name + '.c',
      dependencies: support)
    test('test_' + name, program, env: test_environment, depends: helpers, timeout: 300,
      suite: name.endswith('_long') ? ['unit', 'long'] : 'unit')
  endforeach
endforeach

foreach name : get_option('fuzz') ? fuzz_targets : []
  executable('fuzz_' + name, 'fuzz/fuzz_' + name + '.c', link_args: '-fsanitize=fuzzer',
    dependencies: support)
endforeach
