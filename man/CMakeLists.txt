# The pages and the completions are made in the build's share/, laid out as they are installed.
add_executable(nncv_manual_generator generator/completions.cpp generator/main.cpp generator/pages.cpp)
target_link_libraries(nncv_manual_generator PRIVATE nncv_cli)
target_link_options(nncv_manual_generator PRIVATE LINKER:--as-needed)
set_target_properties(nncv_manual_generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB forms CONFIGURE_DEPENDS *.1.in)
set(share ${PROJECT_BINARY_DIR}/share)
add_custom_command(OUTPUT ${share}/man/man1/nncv.1 COMMAND nncv_manual_generator ${CMAKE_CURRENT_SOURCE_DIR} ${share}
                   DEPENDS nncv_manual_generator ${forms})
add_custom_target(nncv_manual ALL DEPENDS ${share}/man/man1/nncv.1)
install(DIRECTORY ${share}/ DESTINATION share)
