cmake_minimum_required(VERSION 3.18)
project(tokkit_kernel LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

option(TOKKIT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
# tokkit/support/kernel.py compares this with the source, and refuses a stale kernel.
add_custom_command(
  OUTPUT source_checksum.cpp
  COMMAND "${Python_EXECUTABLE}" -I "${PROJECT_SOURCE_DIR}/../tokkit/support/kernel_sources.py"
          source_checksum.cpp
  DEPENDS ${sources})
nanobind_add_module(_kernel NOMINSIZE NOSTRIP ${sources} source_checksum.cpp)
target_include_directories(_kernel PRIVATE .)
target_link_libraries(_kernel PRIVATE Threads::Threads)
if(NOT MSVC)
  # A fused multiply-add would round differently from the Python twins.
  target_compile_options(_kernel PRIVATE -Wall -Wextra -ffp-contract=off)
  # A square root that may set errno cannot use vector instructions.
  set_source_files_properties(stats/glove.cpp PROPERTIES COMPILE_OPTIONS -fno-math-errno)
else()
  target_compile_options(_kernel PRIVATE /utf-8)
endif()
if(TOKKIT_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(_kernel PRIVATE ${sanitizers} -O1 -g1 -fno-omit-frame-pointer)
  target_compile_definitions(_kernel PRIVATE TOKKIT_SANITIZE _GLIBCXX_ASSERTIONS)
  target_link_options(_kernel PRIVATE ${sanitizers})
endif()
install(TARGETS _kernel LIBRARY DESTINATION tokkit)

# nanobind and its robin_map are linked in, so their notices go wherever the kernel goes.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c [[
from importlib.metadata import files
print(next(file for file in files("nanobind") if file.name == "LICENSE").locate().as_posix())]]
  OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_license)
if(NOT EXISTS "${nanobind_license}")
  message(FATAL_ERROR "The nanobind package has no LICENSE file. Install nanobind with pip.")
endif()
install(FILES "${nanobind_license}" DESTINATION tokkit/licenses RENAME nanobind.txt)
# That package has robin_map's notice only as the first comment of each header.
file(READ "${nanobind_DIR}/../ext/robin_map/include/tsl/robin_map.h" header)
string(FIND "${header}" "*/" end)
string(SUBSTRING "${header}" 0 ${end} notice)
string(REGEX REPLACE "(/\\*\\*\r?\n)? \\* ?" "" notice "${notice}")
string(STRIP "${notice}" notice)
file(WRITE "${PROJECT_BINARY_DIR}/robin_map.txt" "${notice}\n")
install(FILES "${PROJECT_BINARY_DIR}/robin_map.txt" DESTINATION tokkit/licenses)
