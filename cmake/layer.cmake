# add_layer(NAME DEPENDENCY...) makes a library of the folder NAME.
#
# A layer sees the headers of its dependencies and no others, so a wrong #include fails the build.
# Each .js, .html and .css file in the folder is embedded as a C string: browser/observe.js becomes
# `extern const char browser_observe_js[]`.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")

  file(GLOB_RECURSE assets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${name}/*.js ${name}/*.html ${name}/*.css)
  foreach(asset IN LISTS assets)
    string(MAKE_C_IDENTIFIER ${asset} symbol)
    set(output ${PROJECT_BINARY_DIR}/embedded/${symbol}.c)
    add_custom_command(
      OUTPUT ${output}
      COMMAND ${CMAKE_COMMAND} -DINPUT=${PROJECT_SOURCE_DIR}/${asset} -DOUTPUT=${output} -DSYMBOL=${symbol}
              -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
      DEPENDS ${asset} cmake/embed.cmake
      VERBATIM)
    list(APPEND sources ${output})
  endforeach()

  set(view ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${view}/${name} SYMBOLIC)

  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${view})
  target_link_libraries(${name} PUBLIC ${ARGN})
  # Parsing these is a third of the work of compiling a file.
  target_precompile_headers(${name} PRIVATE <glib.h> <jansson.h> <math.h>)
endfunction()
