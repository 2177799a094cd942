cmake_minimum_required(VERSION 3.18)
project(freshdex LANGUAGES CXX)

option(FRESHDEX_SANITIZE "Build the kernels with ASan and UBSan" OFF)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

set(KERNELS ${CMAKE_CURRENT_SOURCE_DIR}/indexlib/kernels)
add_custom_command(
  OUTPUT character_classes.inc
  COMMAND ${Python_EXECUTABLE} ${KERNELS}/character_classes.py character_classes.inc
  DEPENDS ${KERNELS}/character_classes.py)

file(GLOB SOURCES CONFIGURE_DEPENDS ${KERNELS}/*.cpp)
nanobind_add_module(_native NOMINSIZE ${SOURCES} character_classes.inc)
target_include_directories(_native PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(_native PRIVATE ${CMAKE_DL_LIBS})
# Without fused multiply-adds, scores are the same to the last bit on every processor.
target_compile_options(_native PRIVATE -ffp-contract=off -Wall -Wextra)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  # Arrow needs these too. AVX2 is chosen at run time.
  target_compile_options(_native PRIVATE -msse4.2 -mpopcnt)
endif()

if(FRESHDEX_SANITIZE)
  target_compile_options(_native PRIVATE -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_link_options(_native PRIVATE -fsanitize=address,undefined)
endif()

install(TARGETS _native LIBRARY DESTINATION indexlib/kernels)
