# Makes the installed folder run on a machine that lacks our libraries. Only `opscope` looks in the
# bundle: the worker and the plugins need none of it, so it never overrides a measured build's own.
set(bundle ${OPSCOPE_PRIVATE_DIR}/bundled)
set_target_properties(opscope PROPERTIES INSTALL_RPATH "$ORIGIN/../${bundle}")
# Unlike RUNPATH, RPATH also serves the libraries' own dependencies.
target_link_options(opscope PRIVATE LINKER:--disable-new-dtags)
install(TARGETS opscope RUNTIME_DEPENDENCY_SET bundled)
install(RUNTIME_DEPENDENCY_SET bundled DESTINATION ${bundle}
  PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread|resolv)\\.so")
