executable('melp_codec', 'melp/codec.c', c_args: strict_warnings, dependencies: core)
executable('melp_train', 'melp/train.c', 'melp/corpus.c', 'melp/stages.c', 'melp/magnitudes.c',
  c_args: strict_warnings, dependencies: core)
executable('network_features', 'networks/features.c', c_args: strict_warnings, dependencies: core)
