if(EXISTS ${OPSCOPE_SAMPLES}/SOURCES.tsv)
  opscope_tests(sample_tests opscope_import opscope_analysis opscope_cases PkgConfig::re2)
  target_compile_definitions(sample_tests PRIVATE OPSCOPE_SAMPLES="${OPSCOPE_SAMPLES}")
endif()
