opscope_tests(cases_tests opscope_cases)
if(EXISTS ${OPSCOPE_SAMPLES}/SOURCES.tsv)
  target_compile_definitions(cases_tests PRIVATE OPSCOPE_SAMPLES="${OPSCOPE_SAMPLES}")
endif()
