share = get_option('datadir')

install_data('completions/svoice.bash', rename: 'svoice',
  install_dir: share / 'bash-completion/completions')
install_data('completions/_svoice', install_dir: share / 'zsh/site-functions')
install_data('completions/svoice.fish', install_dir: share / 'fish/vendor_completions.d')
install_data('svoice-intercom.service', install_dir: share / 'doc/svoice/examples')
install_data('svoice-server@.service', install_dir: 'lib/systemd/system')
install_data('../NOTICE', install_dir: share / 'doc/svoice')
