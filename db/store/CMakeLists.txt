opscope_library(opscope_store PUBLIC opscope_cases PRIVATE SQLiteCpp SQLite::SQLite3 fmt::fmt)
