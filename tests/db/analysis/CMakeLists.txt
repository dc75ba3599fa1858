opscope_tests(analysis_tests opscope_analysis fmt::fmt)
