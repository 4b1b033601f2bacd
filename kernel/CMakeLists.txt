cmake_minimum_required(VERSION 3.18)
project(tokkit_kernel LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_kernel NOMINSIZE NOSTRIP ${sources})
target_include_directories(_kernel PRIVATE .)
target_link_libraries(_kernel PRIVATE Threads::Threads)
if(NOT MSVC)
  # A fused multiply-add would round differently from the Python twins.
  target_compile_options(_kernel PRIVATE -Wall -Wextra -ffp-contract=off)
endif()
install(TARGETS _kernel LIBRARY DESTINATION tokkit)
