# What `cmake --install` and the Debian package hold.
include(GNUInstallDirs)

add_executable(manuals main.c man.c completion.c)
target_link_libraries(manuals PRIVATE harness)

# add_manual(KIND NAME DESTINATION) fills frame.KIND with the commands, as the file NAME.
function(add_manual kind name destination)
  add_custom_command(
    OUTPUT ${name}
    COMMAND manuals ${kind} ${CMAKE_CURRENT_SOURCE_DIR}/frame.${kind} ${name}
    DEPENDS manuals frame.${kind}
    VERBATIM)
  add_custom_target(manual_${kind} ALL DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${destination})
endfunction()

add_manual(man reprise.1 ${CMAKE_INSTALL_MANDIR}/man1)
add_manual(bash reprise ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
add_manual(zsh _reprise ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
add_manual(fish reprise.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

install(TARGETS reprise)
install(FILES ${PROJECT_SOURCE_DIR}/modules/graph/plugin.js DESTINATION ${CMAKE_INSTALL_DATADIR}/reprise
        RENAME reprise-graph.mjs)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Reprise authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "tell whether a build of a web site loads faster, without deploying it")
set(CPACK_PACKAGE_DESCRIPTION
    "Reprise records a deployed site once, then replays it to headless Chrome with
a local build in place of the deployed files, under the recorded network and
server times.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian.cmake)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION web)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Without a font, text is never painted and a page has no LCP.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "chromium | chromium-browser | google-chrome-stable, fonts-liberation")
include(CPack)
