# CMake reads this after each project() of llama-cpp-python, and these variables override its options.

# AVX2 and its companions on x86-64, whatever the building processor has. installer.py checks for them.
set(GGML_NATIVE OFF)
foreach(extension SSE42 AVX AVX2 BMI2 FMA F16C)
    set(GGML_${extension} ON)
endforeach()

# Neither is used. The first links to OpenSSL, and both are slow to compile.
set(LLAMA_BUILD_COMMON OFF)
set(LLAVA_BUILD OFF)

if(PROJECT_NAME STREQUAL "llama.cpp")
    # The arithmetic is in ggml, which stays fully optimized. The rest compiles sooner this way.
    cmake_language(DEFER CALL target_compile_options llama PRIVATE -O1)
    install(FILES LICENSE DESTINATION llama_cpp/lib RENAME LICENSE-llama.cpp)

    # Bare systems lack libgomp, and without OpenMP ggml's threads spin while they wait.
    find_package(OpenMP)
    if(OpenMP_gomp_LIBRARY)
        file(REAL_PATH "${OpenMP_gomp_LIBRARY}" libgomp)
        install(FILES "${libgomp}" DESTINATION llama_cpp/lib RENAME libgomp.so.1)
    else()
        set(GGML_OPENMP OFF)
    endif()
endif()
