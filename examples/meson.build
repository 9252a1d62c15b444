foreach name : ['speak', 'answer']
  executable(name, name + '.c', c_args: strict_warnings, include_directories: '../include',
    link_with: libsvoice, dependencies: cc.find_library('m'))
  install_data(name + '.c', install_dir: get_option('datadir') / 'doc/libsvoice/examples')
endforeach
