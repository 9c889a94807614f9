# Runs in the agent, never in the program. It loads libdw at run time, so building it takes no header of elfutils.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(glprof_sampler SHARED ${sources} ../probe/src/base/hashmap.c)
set_target_properties(glprof_sampler PROPERTIES C_STANDARD 11 C_VISIBILITY_PRESET hidden)
target_include_directories(glprof_sampler PRIVATE ../probe/src)
target_compile_definitions(glprof_sampler PRIVATE _GNU_SOURCE)
target_compile_options(glprof_sampler PRIVATE
  -O2 -Wall -Wextra -Wshadow -Wno-unused-parameter $<$<BOOL:${GLPROF_WERROR}>:-Werror>)
target_link_libraries(glprof_sampler PRIVATE ${CMAKE_DL_LIBS} pthread)
install(TARGETS glprof_sampler LIBRARY DESTINATION glprof_agent)
