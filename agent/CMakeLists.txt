cmake_minimum_required(VERSION 3.18)
project(glprof C ASM)

add_subdirectory(probe)
add_subdirectory(sampler)
