# Only this program links the other libraries, and only those that are installed.
peers = {
  'ipsec_mb': cc.find_library('IPSec_MB', has_headers: 'intel-ipsec-mb.h', required: false),
  'gcrypt': dependency('libgcrypt', required: false),
  'nettle': dependency('nettle', version: '>= 3.8', required: false),
  'bearssl': cc.find_library('bearssl', has_headers: 'bearssl.h', required: false),
}
compare_sources = ['compare.c']
compare_libraries = [core]
peer_lists = ''
foreach name, peer : peers
  if peer.found()
    compare_sources += 'peer_@0@.c'.format(name)
    compare_libraries += peer
    peer_lists += name + '_peers,'
  endif
endforeach
executable('compare', compare_sources, c_args: '-DPEER_LISTS=' + peer_lists,
  dependencies: compare_libraries)

executable('cleaners', 'cleaners.c', c_args: strict_warnings, dependencies: core)
