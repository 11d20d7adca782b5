# cmake -S examples -B build -DCMAKE_PREFIX_PATH=$PWD && cmake --build build
cmake_minimum_required(VERSION 3.16)
project(forerun_examples C)

find_package(forerun 0.1 REQUIRED)

add_executable(replay replay.c)
target_link_libraries(replay PRIVATE forerun::static $<$<NOT:$<PLATFORM_ID:Windows>>:m>)

add_executable(replay_shared replay.c)
target_link_libraries(replay_shared PRIVATE forerun::shared $<$<NOT:$<PLATFORM_ID:Windows>>:m>)
