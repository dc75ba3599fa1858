# Real result files are other people's, so they are kept beside the checkout.
set(OPSCOPE_SAMPLES ${PROJECT_SOURCE_DIR}/../shared/samples
  CACHE PATH "A folder of real result files, listed in its SOURCES.tsv")
if(EXISTS ${OPSCOPE_SAMPLES}/SOURCES.tsv)
  opscope_tests(sample_tests opscope_import opscope_analysis opscope_cases PkgConfig::re2)
  target_compile_definitions(sample_tests PRIVATE OPSCOPE_SAMPLES="${OPSCOPE_SAMPLES}")
endif()
