# Compiles the kernels. Go embeds the committed kernels.ptx, so a build needs none of this.
#
#   cuda-kernels     compiles them to PTX in the build folder
#   cuda-ptx-update  copies that over kernels.ptx
#   cuda-ptx-check   fails if kernels.ptx is stale, or if for any chip it warns or spills
cmake_minimum_required(VERSION 3.18)
project(sapwood_cuda NONE)

execute_process(COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/../../scripts/setup-cuda.sh root
  OUTPUT_VARIABLE toolkit OUTPUT_STRIP_TRAILING_WHITESPACE)
find_program(SAPWOOD_NVCC nvcc HINTS ${toolkit}/bin)
if(NOT SAPWOOD_NVCC)
  message(STATUS "No nvcc, so the committed kernels.ptx cannot be rebuilt")
  return()
endif()
get_filename_component(tools ${SAPWOOD_NVCC} DIRECTORY)

set(committed ${CMAKE_CURRENT_SOURCE_DIR}/kernels.ptx)
set(fresh ${CMAKE_CURRENT_BINARY_DIR}/kernels.ptx)
file(GLOB sources CONFIGURE_DEPENDS args.h src/*)

# PTX 8.0 loads on CUDA 12.0's driver. ptxas refuses anything newer under that number,
# so the check below proves that lowering it is safe. The newer pragma used_bytes_mask is only a hint.
add_custom_command(OUTPUT ${fresh} DEPENDS ${sources} VERBATIM
  COMMAND ${SAPWOOD_NVCC} -std=c++17 -O3 -arch=sm_80 -ptx -Werror all-warnings
          ${CMAKE_CURRENT_SOURCE_DIR}/src/kernels.cu -o ${fresh}.raw
  COMMAND sed -e "1i // Code generated from src/kernels.cu by \"make cuda-ptx\". DO NOT EDIT."
          -e "s/^\\.version .*/.version 8.0/" -e "/used_bytes_mask/d"
          -e "/\\/\\/ \\(begin\\|end\\) inline asm/d" -e "/^$/d" ${fresh}.raw > ${fresh})
add_custom_target(cuda-kernels DEPENDS ${fresh})
add_custom_target(cuda-ptx-update DEPENDS cuda-kernels COMMAND ${CMAKE_COMMAND} -E copy ${fresh} ${committed})

# The loader makes this same change for sm_90.
set(overlapping ${CMAKE_CURRENT_BINARY_DIR}/overlapping.ptx)
add_custom_command(OUTPUT ${overlapping} DEPENDS ${committed} VERBATIM
  COMMAND sed -e "s/^\\.target sm_80/.target sm_90/" -e "s,//sm_90 ,," ${committed} > ${overlapping})

function(assemble name chip ptx)
  add_custom_command(OUTPUT ${name}.cubin DEPENDS ${ptx} VERBATIM
    COMMAND ${tools}/ptxas -arch=sm_${chip} --warning-as-error --warn-on-spills --warn-on-local-memory-usage ${ptx} -o ${name}.cubin)
  set(cubins ${cubins} ${name}.cubin PARENT_SCOPE)
endfunction()
foreach(chip 80 86 87 89 90)
  assemble(sm_${chip} ${chip} ${committed})
endforeach()
assemble(sm_90_overlapping 90 ${overlapping})

add_custom_target(cuda-ptx-check DEPENDS cuda-kernels ${cubins} VERBATIM
  COMMAND sh -c "cmp '${fresh}' '${committed}' || ! echo 'kernels.ptx is stale, or this is not nvcc 12.6.85: run make cuda-ptx'")
