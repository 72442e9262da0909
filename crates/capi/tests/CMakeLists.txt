cmake_minimum_required(VERSION 3.15)
project(api C)

find_package(spirvkit 0.1 REQUIRED)
find_package(Threads REQUIRED)
add_executable(api api.c)
target_link_libraries(api PRIVATE spirvkit::spirvkit Threads::Threads)
