library_sources += files(
  'armour.c',
  'identity.c',
  'peer_line.c',
  'peers.c',
  'peers_file.c',
  'public_key.c',
  'text_file.c',
  'used_codes.c',
  'xwing_key.c',
)
