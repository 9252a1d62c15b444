cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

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

test_libraries = [core, cmocka, dependency('json-c')]
support_sources = run_command('find', 'support', '-name', '*.c', check: true).stdout().split()
support = declare_dependency(
  link_with: static_library('support', support_sources, dependencies: test_libraries),
  dependencies: test_libraries)

helpers = [svoice]
foreach source : run_command('find', '.', '-path', './programs/*.c', check: true).stdout().split()
  helpers += executable(fs.stem(source), source, dependencies: support)
endforeach

foreach source : run_command('find', '.', '-path', './plugins/*.c', check: true).stdout().split()
  helpers += shared_module(fs.stem(source), source, c_args: '-DPIC', name_prefix: '', dependencies: libraries)
endforeach

foreach source : run_command('find', 'unit', '-name', 'test_*.c', check: true).stdout().split()
  name = fs.stem(source)
  test(name, executable(name, source, dependencies: support),
    env: test_environment, depends: helpers, suite: 'unit', timeout: 300)
endforeach

python = find_program('/usr/bin/python3', 'python3')
foreach source : run_command('find', 'e2e', '-name', 'test_*.py', check: true).stdout().split()
  test('e2e_' + fs.stem(source), python, args: ['-m', 'pytest', '-q', files(source)],
    env: test_environment, depends: helpers, timeout: 600,
    suite: ['e2e'] + (fs.stem(source) in ['test_call', 'test_network', 'test_latency', 'test_trust', 'test_files', 'test_devices', 'test_nat'] ? ['threads'] : []))
endforeach

if get_option('fuzz')
  foreach source : run_command('find', '.', '-path', './fuzz/fuzz_*.c', check: true).stdout().split()
    executable(fs.stem(source), source, link_args: '-fsanitize=fuzzer', dependencies: support)
  endforeach
endif
