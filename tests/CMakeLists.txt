pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_program(NODE node REQUIRED)

# Tests run side by side, so none may need a quiet machine. Those with a browser are long: COST starts them first.

# No test leaves a ledger where it happens to run.
set(state REPRISE_STATE=${CMAKE_CURRENT_BINARY_DIR}/state)

# tests/LAYER/test_NAME.c is the cmocka program LAYER_NAME. The folder's other C files are its helpers.
file(GLOB programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(program IN LISTS programs)
  string(REGEX REPLACE "/.*" "" layer ${program})
  string(REGEX REPLACE "/test_(.*)\\.c" "_\\1" name ${program})
  if(NOT TARGET ${layer}_helpers)
    file(GLOB helpers CONFIGURE_DEPENDS ${layer}/*.c)
    list(FILTER helpers EXCLUDE REGEX "/test_[^/]*$")
    if(helpers)
      add_library(${layer}_helpers STATIC ${helpers})
      set(scope PUBLIC)
    else()
      add_library(${layer}_helpers INTERFACE)
      set(scope INTERFACE)
    endif()
    target_link_libraries(${layer}_helpers ${scope} ${layer} PkgConfig::cmocka)
    target_include_directories(${layer}_helpers ${scope} ${CMAKE_CURRENT_SOURCE_DIR})
    target_compile_definitions(${layer}_helpers ${scope} TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE ${layer}_helpers)
  target_precompile_headers(${name} REUSE_FROM ${layer})
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "G_SLICE=always-malloc;G_DEBUG=fatal-warnings;${state}")
  if(layer STREQUAL "browser")
    set_tests_properties(${name} PROPERTIES COST 1)
  endif()
endforeach()

# These are about what is done with a load, so Chromium's headless shell will do, at two thirds of the cost.
set(REPRISE_LIGHT_CHROME "" CACHE STRING "A headless shell, for the tests that need no whole Chrome")
set(light append breaks candidate coverage demo encodings field flames full graph http import install killed lab
          likeness limits matching pack page profile record_workload report shards why)

# tests/e2e/NAME.test.mjs drives the built program, which it finds in $REPRISE.
file(GLOB scripts CONFIGURE_DEPENDS e2e/*.test.mjs)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME e2e_${name} COMMAND ${NODE} --test ${script})
  set_tests_properties(e2e_${name} PROPERTIES TIMEOUT 420 COST 2
                       ENVIRONMENT "REPRISE=$<TARGET_FILE:reprise>;G_SLICE=always-malloc;G_DEBUG=fatal-warnings;${state}")
  if(REPRISE_LIGHT_CHROME AND name IN_LIST light)
    set_property(TEST e2e_${name} APPEND PROPERTY ENVIRONMENT CHROME_PATH=${REPRISE_LIGHT_CHROME})
  endif()
endforeach()
