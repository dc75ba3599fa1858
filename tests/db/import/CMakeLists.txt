opscope_tests(import_tests opscope_import opscope_report SQLiteCpp fmt::fmt)
