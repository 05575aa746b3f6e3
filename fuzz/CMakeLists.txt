# NAME.c defines LLVMFuzzerTestOneInput, and corpus/NAME/ holds its inputs. With REPRISE_FUZZ, fuzz_NAME is a libFuzzer
# program. Otherwise it is a test that runs each input once.

file(GLOB support CONFIGURE_DEPENDS support/*.c)
list(FILTER support EXCLUDE REGEX "/main\\.c$")
add_library(fuzz_support STATIC ${support})
target_link_libraries(fuzz_support PUBLIC harness)
target_include_directories(fuzz_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
if(REPRISE_FUZZ)
  target_link_options(fuzz_support PUBLIC -fsanitize=fuzzer)
else()
  target_sources(fuzz_support PRIVATE support/main.c)
endif()

file(GLOB targets CONFIGURE_DEPENDS *.c)
foreach(target IN LISTS targets)
  get_filename_component(name ${target} NAME_WE)
  add_executable(fuzz_${name} ${target})
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  if(NOT REPRISE_FUZZ)
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
    set_tests_properties(fuzz_${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "G_SLICE=always-malloc;G_DEBUG=fatal-warnings")
  endif()
endforeach()
